#include "passes/carry/heaps.h"

namespace ptxopt::passes::carry {
namespace {

using Entry = Heap::Entry;
using Half = Heap::Half;
using ir::kNone;

// ptxas has seven predicates for carries, and spills them at a high price.
constexpr size_t kMaxWaitingCarries = 1;

template <typename Vector>
auto take(Vector& vector, const typename Vector::iterator& at) {
  auto value = *at;
  vector.erase(at);
  return value;
}

std::optional<Flag> takeFlag(Heap& heap) {
  return heap.flags.empty() ? std::nullopt : std::optional(take(heap.flags, heap.flags.end() - 1));
}

size_t operandCount(const Heap& heap) { return heap.words.size() + (heap.constant != 0 ? 1 : 0); }

bool hasPairId(const Heap& heap, uint32_t pair) {
  return std::ranges::find(heap.words, pair, &Entry::pair) != heap.words.end();
}

// The smallest word or the constant.
Limb takeSmallest(Heap& heap) {
  const auto word = std::ranges::min_element(heap.words, {}, [](const Entry& entry) { return entry.limb.max; });
  if (word == heap.words.end() || (heap.constant != 0 && heap.constant < word->limb.max)) {
    return Limb::constant(std::exchange(heap.constant, 0));
  }
  return take(heap.words, word).limb;
}

}  // namespace

// Whether the entry is half of a pair whose other half is still there.
bool Heaps::isInPair(const Entry& entry) const {
  if (entry.pair == 0) return false;
  const auto [low, high] = pairColumns_[entry.pair];
  return hasPairId(heaps_[entry.half == Half::Low ? high : low], entry.pair);
}

bool Heaps::hasPair(NodeId column) const {
  return std::ranges::any_of(heaps_[column].words,
                             [&](const Entry& entry) { return entry.half == Half::Low && isInPair(entry); });
}

// Products at even and at odd columns go to separate pairs, so a word that is in a pair of the other parity stays.
std::pair<Limb, Limb> Heaps::takeAddend(NodeId column) {
  Heap& low = heaps_[column];
  Heap& high = heaps_[low.next];
  for (auto entry = low.words.begin(); entry != low.words.end(); ++entry) {
    const auto partner = std::ranges::find(high.words, entry->pair, &Entry::pair);
    if (entry->half != Half::Low || entry->pair == 0 || partner == high.words.end()) continue;
    return {take(low.words, entry).limb, take(high.words, partner).limb};
  }

  const auto findLoose = [&](Heap& heap, Half half) {
    const auto misfit = [&](const Entry& entry) {
      if (entry.limb.inverted || isInPair(entry)) return 3;
      if (entry.half == Half::Either) return 1;
      return entry.half == half ? 0 : 2;
    };
    const auto best = std::ranges::min_element(heap.words, {}, misfit);
    return best != heap.words.end() && misfit(*best) < 3 ? best : heap.words.end();
  };
  const auto lowWord = findLoose(low, Half::Low);
  const auto highWord = findLoose(high, Half::High);
  // A lone word needs a zero moved in beside it. The next column's own products may find it a partner.
  if (lowWord == low.words.end() && high.height > 0 && !hasPair(low.next)) return {};
  return {lowWord == low.words.end() ? Limb{} : take(low.words, lowWord).limb,
          highWord == high.words.end() ? Limb{} : take(high.words, highWord).limb};
}

void Heaps::addProducts(NodeId column) {
  while (!heaps_[column].products.empty()) {
    multiplyChain(column);
    absorbStrayCarries();
  }
}

// A chain goes on while the columns get no lower, so chains end further and further up, where the pairs are new and a
// carry cannot arise or finds room. It also goes on rather than leave its carry in a full pair.
void Heaps::multiplyChain(NodeId column) {
  std::optional<Flag> carry;
  while (true) {
    Heap& heap = heaps_[column];
    const auto [a, b] = take(heap.products, heap.products.end() - 1);
    const unsigned height = heap.height--;
    if (!carry) carry = takeFlag(heap);
    if (heap.next == kNone) {
      const auto addend = std::ranges::find(heap.words, false, [](const Entry& entry) { return entry.limb.inverted; });
      if (addend == heap.words.end()) {
        heap.words.push_back({.limb = emitter_.multiplyAddLow(a, b, {}, carry)});
      } else {
        addend->limb = emitter_.multiplyAddLow(a, b, addend->limb, carry);
      }
      return;
    }

    const NodeId above = heaps_[heap.next].next;
    const auto [low, high] = takeAddend(column);
    const Added sum = emitter_.multiplyAdd(a, b, low, high, carry, above != kNone);
    const auto pair = static_cast<uint32_t>(pairColumns_.size());
    pairColumns_.emplace_back(column, heap.next);
    heap.words.push_back({.limb = sum.low, .half = Half::Low, .pair = pair});
    if (!sum.high.isZero()) heaps_[heap.next].words.push_back({.limb = sum.high, .half = Half::High, .pair = pair});
    if (above == kNone) return;

    carry = sum.carry;
    column = above;
    if (!heaps_[above].products.empty() && (heaps_[above].height >= height || (carry && hasPair(above)))) continue;
    if (carry) {
      heaps_[above].flags.push_back(*carry);
      strayCarries_.push_back(above);
    }
    return;
  }
}

// Adds a flag to a word that has room for it, such as the high half of a lone product.
bool Heaps::absorbFlag(Heap& heap) {
  const auto word = std::ranges::min_element(
      heap.words, {}, [](const Entry& entry) { return entry.limb.inverted ? kWordMax + 1 : entry.limb.max; });
  if (word == heap.words.end() || word->limb.inverted || (word->limb.max == kWordMax && heap.next != kNone)) {
    return false;
  }
  word->limb = emitter_.add(word->limb, {}, takeFlag(heap), false).low;
  return true;
}

void Heaps::absorbStrayCarries() {
  size_t waiting = strayCarries_.size();
  std::erase_if(strayCarries_, [&](NodeId column) {
    Heap& heap = heaps_[column];
    if (!heap.flags.empty() && !absorbFlag(heap)) {
      // Room comes with the next new pair below this column. Without one, or with too many waiting, start a count.
      if (heap.flags.size() < 2 && waiting <= kMaxWaitingCarries) return false;
      heap.words.push_back({.limb = emitter_.wordOf(take(heap.flags, heap.flags.begin()))});
    }
    --waiting;
    return true;
  });
}

// Replaces two terms and a carry by their digit, and returns their carry.
std::optional<Flag> Heaps::addOnce(Heap& heap, std::optional<Flag> carry) {
  const bool wantsCarry = heap.next != kNone;
  if (!carry) carry = takeFlag(heap);
  const auto isInverted = [](const Entry& entry) { return entry.limb.inverted; };
  Added sum;
  if (heap.words.empty()) {
    // A constant and a flag.
    const uint64_t constant = std::exchange(heap.constant, 0);
    const Flag flag = carry.value_or(Flag{});
    sum.low = emitter_.select(flag, Limb::constant((constant + 1) & kWordMax), Limb::constant(constant));
    if (constant == kWordMax && wantsCarry) sum.carry = flag;
  } else if (std::ranges::any_of(heap.words, isInverted) && !std::ranges::all_of(heap.words, isInverted) &&
             (carry || heap.constant != 0)) {
    const Limb subtrahend = take(heap.words, std::ranges::find_if(heap.words, isInverted)).limb;
    const Limb minuend = take(heap.words, std::ranges::find_if_not(heap.words, isInverted)).limb;
    if (!carry) --heap.constant;
    sum = carry ? emitter_.add(minuend, subtrahend, carry, wantsCarry)
                : emitter_.subtract(minuend, subtrahend, wantsCarry);
  } else {
    const Limb first = takeSmallest(heap);
    sum = emitter_.add(first, takeSmallest(heap), carry, wantsCarry);
  }
  heap.words.push_back({.limb = sum.low});
  return sum.carry;
}

void Heaps::passOn(NodeId column) {
  Heap& heap = heaps_[column];
  const NodeId heir = heap.heir;
  Heap& target = heaps_[heir];
  for (const Entry& entry : heap.words) {
    if (entry.pair != 0) {
      (entry.half == Half::Low ? pairColumns_[entry.pair].first : pairColumns_[entry.pair].second) = heir;
    }
    target.words.push_back(entry);
  }
  target.flags.insert(target.flags.end(), heap.flags.begin(), heap.flags.end());
  heap.next = kNone;
}

void Heaps::reduce(NodeId column) {
  Heap& heap = heaps_[column];
  if (heap.heir != kNone) passOn(column);
  while (operandCount(heap) + heap.flags.size() > 1) {
    // Each addition takes one flag along. Flags beyond those are gathered first, so that they cause no further carries.
    if (heap.flags.size() >= operandCount(heap) && operandCount(heap) + heap.flags.size() > 2) {
      if (absorbFlag(heap)) continue;
      if (heap.flags.size() > operandCount(heap)) {
        heap.words.push_back({.limb = emitter_.wordOf(take(heap.flags, heap.flags.begin()))});
        continue;
      }
    }
    if (operandCount(heap) == 0) heap.words.push_back({.limb = emitter_.wordOf(take(heap.flags, heap.flags.begin()))});

    // One chain runs up through all columns that are ready for it.
    std::optional<Flag> carry = addOnce(heap, std::nullopt);
    for (NodeId above = heap.next; carry; above = heaps_[above].next) {
      Heap& next = heaps_[above];
      if (!next.isComplete || next.heir != kNone || next.height > 0 || operandCount(next) < 2) {
        next.flags.push_back(*carry);
        break;
      }
      carry = addOnce(next, carry);
    }
  }
}

}  // namespace ptxopt::passes::carry
