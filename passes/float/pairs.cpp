// Two like computations on 16-bit floats whose results are packed into a word become one on pairs, lane by lane:
//   mov.b32 {a, b}, x;  add.rn.f16 c, a, a;  add.rn.f16 d, b, b;  mov.b32 y, {c, d}   =>   add.rn.f16x2 y, x, x
// The search starts at the packs and goes back through arithmetic and loops. What it reaches is rewritten together,
// and only if no scalar result is read from outside and no more packs come than go.
#include <algorithm>
#include <boost/pending/disjoint_sets.hpp>
#include <set>

#include "ir/bytes.h"
#include "passes/float/float.h"

namespace ptxopt::passes {
namespace {

using ir::Opcode;
using ir::Operand;
using ir::Position;
using ir::Statement;
using ir::ValueId;

bool isHalfArithmetic(const Statement& statement) {
  using enum Opcode;
  return std::ranges::count(std::array{Add, Sub, Mul, Fma, Neg, Abs, Min, Max}, statement.opcode()) > 0 &&
         (statement.type() == ir::Type::F16 || statement.type() == ir::Type::BF16);
}

bool packsHalves(const Statement& statement) {
  return statement.is(Opcode::Mov) && statement.type() == ir::Type::B32 && statement.slot(1).size() == 2;
}

struct Pair {
  enum class Kind : uint8_t {
    Packed,  // Has to be packed.
    Whole,   // Is a constant, or the halves of one word.
    Operation,
    Phi,
  };

  [[nodiscard]] bool isComputed() const { return kind >= Kind::Operation; }

  std::array<ValueId, 2> lanes;
  Kind kind = Kind::Packed;
  std::vector<size_t> inputs;
  Operand result;  // Of one that is computed.
};

struct Seed {
  Position pack;
  size_t pair;
};

// Pairs that read each other.
struct Web {
  // Within a block ptxas pairs by itself, and it does better where one half serves both lanes.
  [[nodiscard]] bool pays() const { return computes && !leaks && packsSaved >= 0 && (hasPhi || !repeatsLane); }

  int64_t packsSaved = 0;
  bool computes = false;
  bool hasPhi = false;
  bool repeatsLane = false;
  bool leaks = false;  // Something else reads a lane.
};

class Pairing {
 public:
  explicit Pairing(PassContext& context)
      : context_(context),
        rewriter_(context.rewriter),
        body_(context.function.body),
        values_(context.analyses.values()),
        bytes_(context.function, context.analyses, ir::Bytes::Reach::Function) {}

  void run() {
    for (Position position = 0; position < body_.size(); ++position) {
      if (!packsHalves(body_[position]) || body_[position].isGuarded() || !context_.isReachable(position)) continue;
      const auto pair = pairOf(values_.operand(position, 1), values_.operand(position, 2));
      if (pair && context_.canRewrite(position)) seeds_.push_back({.pack = position, .pair = *pair});
    }
    for (size_t next = 0; next < pairs_.size(); ++next) expand(next);
    std::erase_if(seeds_, [&](const Seed& seed) { return !pairs_[seed.pair].isComputed(); });
    emit(choose());
  }

 private:
  [[nodiscard]] const Statement* copyAt(ValueId id) const {
    const Statement* definition = values_.definition(id);
    const bool isCopy = definition != nullptr && ir::isPlainMove(*definition) && definition->operands[1].isRegister();
    return isCopy ? definition : nullptr;
  }

  [[nodiscard]] ValueId originalOf(ValueId id) const {
    return id == ir::kNone || copyAt(id) == nullptr ? id : context_.term(values_[id].position, 0).value();
  }

  std::optional<size_t> pairOf(ValueId low, ValueId high) {
    std::array lanes{low, high};
    for (ValueId& lane : lanes) {
      if (originalOf(lane) != ir::kNone) lane = originalOf(lane);
      if (lane == ir::kNone || lane == ir::Values::kUndefined || values_.isPinned(values_[lane].reg)) {
        return std::nullopt;
      }
    }
    const auto [entry, isNew] = indices_.try_emplace(lanes, pairs_.size());
    if (isNew) pairs_.push_back({.lanes = lanes});
    return entry->second;
  }

  [[nodiscard]] std::optional<uint64_t> constantOf(ValueId id) const {
    return values_.definition(id) == nullptr ? std::nullopt
                                             : context_.term(values_[id].position, values_[id].operand).constant();
  }

  // The word that the lanes were split from, in this order.
  std::optional<ValueId> wordOf(const Pair& pair) {
    const ValueId word = bytes_.of(pair.lanes[0])[0].value;
    if (word == ir::kNone || bytes_.sizeOf(word) != 4) return std::nullopt;
    for (uint8_t index = 0; index < 4; ++index) {
      if (bytes_.of(pair.lanes.at(index / 2)).at(index % 2) != ir::Byte{.value = word, .index = index}) {
        return std::nullopt;
      }
    }
    return word;
  }

  void expand(size_t index) {
    const auto [low, high] = pairs_[index].lanes;
    if ((constantOf(low) && constantOf(high)) || wordOf(pairs_[index])) pairs_[index].kind = Pair::Kind::Whole;
    if (low == high || values_[low].block != values_[high].block || isTaken_.contains(low) || isTaken_.contains(high)) {
      return;
    }
    const Statement* first = values_.definition(low);
    const Statement* second = values_.definition(high);
    const bool isPhi = values_[low].kind == ir::Value::Kind::Phi && values_[high].kind == ir::Value::Kind::Phi;
    const bool isOperation = first != nullptr && second != nullptr && isHalfArithmetic(*first) &&
                             first->mnemonic == second->mnemonic && context_.canRewrite(values_[low].position) &&
                             context_.canRewrite(values_[high].position);
    if (!isPhi && !isOperation) return;

    const auto inputOf = [&](ValueId id, size_t input) {
      return isPhi ? values_.incoming(id)[input] : values_.operand(values_[id].position, input + 1);
    };
    std::vector<size_t> inputs;
    for (size_t input = 0; input < (isPhi ? values_.incoming(low).size() : first->operands.size() - 1); ++input) {
      const auto pair = pairOf(inputOf(low, input), inputOf(high, input));
      if (!pair) return;
      inputs.push_back(*pair);
    }
    isTaken_.insert({low, high});
    pairs_[index].kind = isPhi ? Pair::Kind::Phi : Pair::Kind::Operation;
    pairs_[index].inputs = std::move(inputs);
  }

  // Counts the reads of a value, and of its copies.
  [[nodiscard]] uint32_t readsOf(ValueId id, unsigned depth = 0) const {
    uint32_t reads = values_[id].useCount;
    for (const Position user : values_.users(id)) {
      const ValueId copy = body_[user].operands.empty() ? ir::kNone : values_.operand(user, 0);
      if (depth < 8 && copyAt(copy) == &body_[user]) reads += readsOf(copy, depth + 1) - 1;
    }
    return reads;
  }

  // Which pairs are to be computed.
  std::vector<bool> choose() {
    boost::disjoint_sets_with_storage<> webs(pairs_.size());
    std::vector<uint32_t> reads(pairs_.size());
    for (const Seed& seed : seeds_) ++reads[seed.pair];
    for (size_t index = 0; index < pairs_.size(); ++index) {
      for (const size_t input : pairs_[index].inputs) {
        ++reads[input];
        if (pairs_[input].kind != Pair::Kind::Whole) webs.union_set(index, input);
      }
    }
    std::vector<Web> totals(pairs_.size());
    for (const Seed& seed : seeds_) ++totals[webs.find_set(seed.pair)].packsSaved;
    for (size_t index = 0; index < pairs_.size(); ++index) {
      const Pair& pair = pairs_[index];
      Web& web = totals[webs.find_set(index)];
      web.computes |= pair.kind == Pair::Kind::Operation;
      web.hasPhi |= pair.kind == Pair::Kind::Phi;
      web.repeatsLane |= pair.kind == Pair::Kind::Packed && pair.lanes[0] == pair.lanes[1];
      web.packsSaved -= pair.kind == Pair::Kind::Packed ? 1 : 0;
      web.leaks |=
          pair.isComputed() && (readsOf(pair.lanes[0]) != reads[index] || readsOf(pair.lanes[1]) != reads[index]);
    }
    std::vector<bool> isChosen(pairs_.size());
    for (size_t index = 0; index < pairs_.size(); ++index) {
      isChosen[index] = pairs_[index].isComputed() && totals[webs.find_set(index)].pays();
    }
    return isChosen;
  }

  Operand use(size_t index, Position position) {
    Pair& pair = pairs_[index];
    if (pair.isComputed()) return pair.result;
    if (const auto word = wordOf(pair)) return rewriter_.snapshot(*word);
    const auto low = constantOf(pair.lanes[0]);
    const auto high = constantOf(pair.lanes[1]);
    if (low && high) return rewriter_.compute(position, "mov.b32", {Operand::immediate(*low | (*high << 16))});
    if (!pair.result.isRegister()) {
      // Right after the later lane, which may be outside the loop that reads it.
      const Position later = values_[std::max(pair.lanes[0], pair.lanes[1])].position;
      const std::array lanes{rewriter_.snapshot(pair.lanes[0]), rewriter_.snapshot(pair.lanes[1])};
      pair.result = rewriter_.temporary(32);
      rewriter_.insertAfter(later, rewriter_.make("mov.b32", {pair.result, ir::Slot::vector(lanes)}));
    }
    return pair.result;
  }

  void emitOperation(const Pair& pair) {
    const Position position = std::max(values_[pair.lanes[0]].position, values_[pair.lanes[1]].position);
    const ir::Mnemonic& scalar = *body_[position].mnemonic;
    std::string text = scalar.text;
    text.insert(text.find("f16") + 3, "x2");
    std::vector<ir::Slot> slots{pair.result};
    for (const size_t input : pair.inputs) slots.emplace_back(use(input, position));
    rewriter_.insertBefore(position, Statement::instruction(context_.module.mnemonics[text], slots));
    context_.count("float.pairs");
  }

  // The value travels to the block in a register of its own, since a predecessor may have another successor that
  // still needs the phi's last value.
  void emitPhi(const Pair& pair) {
    const ir::ControlFlow& flow = context_.analyses.flow();
    const ir::Block& block = flow[values_[pair.lanes[0]].block];
    const Operand arriving = rewriter_.temporary(32);
    rewriter_.insertAfter(block.begin, rewriter_.make("mov.b32", {pair.result, arriving}));
    for (size_t edge = 0; edge < pair.inputs.size(); ++edge) {
      const Position end = flow[block.predecessors[edge]].end;
      edges_.emplace_back(
          body_[end - 1].isInstruction() && body_[end - 1].effect() == ir::Effect::Branch ? end - 1 : end, arriving,
          pair.inputs[edge]);
    }
  }

  void emit(const std::vector<bool>& isChosen) {
    std::vector<Pair*> chosen;
    for (size_t index = 0; index < pairs_.size(); ++index) {
      if (!isChosen[index]) continue;
      chosen.push_back(&pairs_[index]);
      pairs_[index].result = rewriter_.temporary(32);
    }
    for (const Pair* pair : chosen) pair->kind == Pair::Kind::Phi ? emitPhi(*pair) : emitOperation(*pair);
    for (const auto& [position, arriving, input] : edges_) {
      const Operand value = use(input, position);
      rewriter_.insertBefore(position, rewriter_.make("mov.b32", {arriving, value}));
    }
    for (const Seed& seed : seeds_) {
      if (!isChosen[seed.pair]) continue;
      rewriter_.recompute(seed.pack, "mov.b32", {pairs_[seed.pair].result});
      context_.remark(true, seed.pack, "16-bit float arithmetic paired");
    }
  }

  PassContext& context_;
  Rewriter& rewriter_;
  const std::vector<Statement>& body_;
  const ir::Values& values_;
  ir::Bytes bytes_;
  std::vector<Pair> pairs_;
  std::map<std::array<ValueId, 2>, size_t> indices_;
  std::set<ValueId> isTaken_;  // The lanes of computed pairs.
  std::vector<Seed> seeds_;
  std::vector<std::tuple<Position, Operand, size_t>> edges_;  // Where a register gets a pair on its way to a phi.
};

}  // namespace

void pairHalves(PassContext& context) {
  if (std::ranges::any_of(context.function.body, isHalfArithmetic)) Pairing(context).run();
}

}  // namespace ptxopt::passes
