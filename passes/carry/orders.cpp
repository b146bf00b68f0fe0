// Two numbers are in one of three orders. Logic on their comparisons and one other bit, the tie, so has a truth table
// of six rows, and that table says which comparison it is:
//   x < y | (x == y & c),   c ? x <= y : x < y,   x != y ? x < y : c   =>   x < y + c
#include "passes/carry/orders.h"

namespace ptxopt::passes::carry {
namespace {

constexpr size_t kMaxComparedWords = 64;
constexpr unsigned kMaxDepth = 4;

// Each order has two rows: without the tie, and with it.
constexpr unsigned kLess = 0b000011;
constexpr unsigned kEqual = 0b001100;
constexpr unsigned kGreater = 0b110000;
constexpr unsigned kTie = 0b101010;
constexpr unsigned kAlways = kLess | kEqual | kGreater;

std::vector<std::pair<Word, Word>> unorderedPairs(const Sides& sides) {
  std::vector<std::pair<Word, Word>> pairs;
  for (size_t index = 0; index < sides.left.size(); ++index) {
    if (sides.left[index] != sides.right[index]) pairs.emplace_back(std::minmax(sides.left[index], sides.right[index]));
  }
  std::ranges::sort(pairs);
  return pairs;
}

std::optional<Sides> joined(Sides low, const Sides& high) {
  if (low.left.size() + high.left.size() > kMaxComparedWords) return std::nullopt;
  low.left.insert(low.left.end(), high.left.begin(), high.left.end());
  low.right.insert(low.right.end(), high.right.begin(), high.right.end());
  return low;
}

const Application* disjunctionUnder(const Algebra& algebra, Bit bit) {
  return algebra.applicationOf(Word{2 * bit.column()}, Operation::BitOr);
}

}  // namespace

class Orders::Table {
 public:
  Table(const Orders& orders, const Sides& sides)
      : less(orders.arithmetic_.isLess(sides.left, sides.right)),
        greater(orders.arithmetic_.isLess(sides.right, sides.left)),
        orders_(orders),
        sides_(sides) {}

  // The rows in which a | b holds. Nothing, if that takes more than one tie.
  std::optional<unsigned> ofEither(Bit a, Bit b, unsigned depth = 0) {
    const auto first = of(a, depth);
    const auto second = first ? of(b, depth) : std::nullopt;
    return first && second ? std::optional(*first | *second) : std::nullopt;
  }

  // The bit that the rows of one order amount to.
  [[nodiscard]] Bit under(unsigned order, unsigned rows) const {
    if ((rows & order) == 0 || (rows & order) == order) return (rows & order) == 0 ? kFalse : kTrue;
    return (rows & order & kTie) != 0 ? tie_ : !tie_;
  }

  Bit less;
  Bit greater;
  std::optional<Bit> equal;  // If the logic has it.

 private:
  std::optional<unsigned> of(Bit bit, unsigned depth) {
    const auto rowsIf = [&](Bit known, unsigned rows) { return bit == known ? rows : kAlways ^ rows; };
    if (bit.column() == less.column()) return rowsIf(less, kLess);
    if (bit.column() == greater.column()) return rowsIf(greater, kGreater);
    for (const Bit candidate : {bit, !bit}) {
      if (orders_.isEqualityOf(candidate, sides_)) return rowsIf(equal.emplace(candidate), kEqual);
    }
    if (const Application* either = depth < kMaxDepth ? disjunctionUnder(orders_.algebra_, bit) : nullptr) {
      const Bit tieBefore = tie_;
      if (const auto rows = ofEither({either->a}, {either->b}, depth + 1)) return rowsIf({2 * bit.column()}, *rows);
      tie_ = tieBefore;
    }
    if (tie_ == kFalse) tie_ = bit;
    return bit.column() == tie_.column() ? std::optional(rowsIf(tie_, kTie)) : std::nullopt;
  }

  const Orders& orders_;
  const Sides& sides_;
  Bit tie_ = kFalse;
};

Bit Orders::less(const Sides& sides, Bit tie) {
  // Keeps the whole of a longer comparison known, in the direction in which it is strict.
  if (orders_.contains(!tie) && !orders_.contains(tie)) return !less({.left = sides.right, .right = sides.left}, !tie);
  const Bit bit = arithmetic_.isLess(sides.left, sides.right, tie);
  if (bit.column() == 0) return bit;
  if (tie == kFalse) {
    orders_[bit] = sides;
  } else if (const auto lower = orders_.find(tie); lower != orders_.end()) {
    if (auto whole = joined(lower->second, sides)) orders_[bit] = std::move(*whole);
  }
  return bit;
}

void Orders::noteEquality(Bit bit, Sides sides) {
  if (bit.column() != 0) equalities_[bit] = std::move(sides);
}

void Orders::noteConjunction(Bit both, Bit a, Bit b) {
  const auto first = equalities_.find(a);
  const auto second = equalities_.find(b);
  if (first == equalities_.end() || second == equalities_.end()) return;
  if (auto whole = joined(first->second, second->second)) noteEquality(both, std::move(*whole));
}

bool Orders::isEqualityOf(Bit bit, const Sides& sides) const {
  const auto found = equalities_.find(bit);
  return found != equalities_.end() && unorderedPairs(found->second) == unorderedPairs(sides);
}

void Orders::collectCompared(Bit bit, Compared& all, unsigned depth) const {
  for (const auto* known : {&equalities_, &orders_}) {
    for (const Bit candidate : {bit, !bit}) {
      if (const auto found = known->find(candidate); found != known->end()) all.push_back(&found->second);
    }
  }
  const Application* either = depth < kMaxDepth ? disjunctionUnder(algebra_, bit) : nullptr;
  if (either == nullptr) return;
  collectCompared({either->b}, all, depth + 1);
  collectCompared({either->a}, all, depth + 1);
}

// Long numbers are tabulated only if the logic compares them twice.
bool Orders::isWorthTabulating(const Sides& sides, const Compared& all) const {
  if (sides.left.size() <= 2) return true;
  const Word word = algebra_.constantOf(sides.left[0]) ? sides.right[0] : sides.left[0];
  return std::ranges::any_of(all, [&](const Sides* other) {
    return other != &sides && other->left.size() == sides.left.size() &&
           std::ranges::count(other->left, word) + std::ranges::count(other->right, word) > 0;
  });
}

std::optional<std::pair<Bit, Bit>> Orders::simplifyEither(Bit a, Bit b) {
  Compared all;
  // The newest first: in a chain, that is the highest limb, and the rest is the tie.
  collectCompared(std::max(a, b), all, 0);
  collectCompared(std::min(a, b), all, 0);
  for (const Sides* sides : all) {
    if (!isWorthTabulating(*sides, all)) continue;
    if (const auto simpler = simplifyEither(a, b, Sides(*sides))) return simpler;
  }
  return std::nullopt;
}

std::optional<std::pair<Bit, Bit>> Orders::simplifyEither(Bit a, Bit b, const Sides& sides) {
  Table table(*this, sides);
  const auto rows = table.ofEither(a, b);
  if (!rows) return std::nullopt;
  Bit ifLess = table.under(kLess, *rows);
  Bit ifGreater = table.under(kGreater, *rows);
  const Bit ifEqual = table.under(kEqual, *rows);
  // An order that cannot arise may give anything, so x == 0 & c is x < 0 + c.
  if (table.less == kFalse) ifLess = !ifGreater;
  if (table.greater == kFalse) ifGreater = !ifLess;
  if (ifLess.column() != 0 || ifGreater.column() != 0) return std::nullopt;

  if (ifLess != ifGreater) {
    return std::pair(less(ifLess == kTrue ? sides : Sides{.left = sides.right, .right = sides.left}, ifEqual), kFalse);
  }
  if (ifEqual == ifLess) return std::pair(ifEqual, kFalse);
  if (!table.equal) return std::nullopt;
  if (ifLess == kFalse) return ifEqual == kTrue ? std::optional(std::pair(*table.equal, kFalse)) : std::nullopt;
  const std::pair<Bit, Bit> simpler = std::minmax(!*table.equal, ifEqual);
  return simpler == std::pair(a, b) ? std::nullopt : std::optional(simpler);
}

}  // namespace ptxopt::passes::carry
