#include "passes/memory/byte_loop.h"

#include <algorithm>

namespace ptxopt::passes {
namespace {

using ir::LinearForm;
using ir::Opcode;
using ir::Position;
using ir::Statement;
using ir::ValueId;

constexpr Position kMostStatements = 64;
// These two keep products of steps and trips from overflowing.
constexpr int64_t kLongestLoop = int64_t{1} << 30;
constexpr int64_t kLargestStep = 256;

// A number that is `start` on the first trip and grows by `step` with each.
struct Progression {
  LinearForm start;
  int64_t step = 0;
};

class ByteLoopMatcher {
 public:
  ByteLoopMatcher(PassContext& context, ir::Addresses& addresses, ir::BlockId id)
      : context_(context),
        addresses_(addresses),
        values_(context.analyses.values()),
        body_(context.function.body),
        block_(context.analyses.flow()[id]),
        loop_{.block = id} {}

  std::optional<ByteLoop> match() {
    const bool matches = block_.predecessors.size() == 2 && block_.end - block_.begin <= kMostStatements &&
                         findAccesses() && storesLoadOrInvariant() && keepsItsValues() && findCounters() &&
                         findExitTest() && findAddresses();
    return matches ? std::optional(loop_) : std::nullopt;
  }

 private:
  [[nodiscard]] bool isInside(ValueId id) const {
    return id != ir::kNone && id != ir::Values::kUndefined && values_[id].block == loop_.block;
  }

  // Whether the instruction would do the same if it ran more or less often.
  [[nodiscard]] bool canBeRepeated(const Statement& statement) const {
    const auto isSteady = [&](const ir::Operand& operand) {
      if (operand.isSymbol()) return context_.function.symbols[operand.id].kind == ir::Symbol::Kind::Variable;
      return !operand.isRegister() || !values_.isPinned(operand.id);
    };
    return !statement.isGuarded() && statement.effect() < ir::Effect::Ordered && !statement.mnemonic->readsCarry &&
           !statement.mnemonic->writesCarry && std::ranges::all_of(statement.operands, isSteady);
  }

  // One scalar store, and at most one load.
  bool findAccesses() {
    bool hasInstruction = false;
    for (Position position = block_.begin + 1; position + 1 < block_.end; ++position) {
      const Statement& statement = body_[position];
      if (statement.kind == Statement::Kind::Location || statement.kind == Statement::Kind::Label) continue;
      if (statement.kind == Statement::Kind::Pragma && !hasInstruction && !context_.isDescribed(position + 1)) {
        loop_.isRolled = true;
        continue;
      }
      if (!statement.isInstruction() || !canBeRepeated(statement)) return false;
      hasInstruction = true;
      if (statement.effect() == ir::Effect::Pure) continue;
      Position& access = statement.is(Opcode::St) ? loop_.store : loop_.load;
      if (access != ir::kNone || statement.mnemonic->vectorLength > 1) return false;
      access = position;
    }
    if (loop_.store == ir::kNone) return false;
    loop_.size = ir::Access::sizeOf(body_[loop_.store]);
    // The pragma on a loop over words is its author's.
    return loop_.size == 1 || !loop_.isRolled;
  }

  [[nodiscard]] bool storesLoadOrInvariant() const {
    const ValueId stored = context_.term(loop_.store, 1).value();
    if (loop_.isFill()) return !isInside(stored) && !body_[loop_.store].operands[1].isSymbol();
    return stored != ir::kNone && stored == values_.operand(loop_.load, 0) &&
           ir::Access::sizeOf(body_[loop_.load]) == loop_.size;
  }

  // Whether nothing after the loop reads what it computes. Notes the phis that it reads.
  bool keepsItsValues() {
    std::map<ValueId, uint32_t> usesInside;
    const auto noteUse = [&](ValueId id) {
      if (isInside(id) && usesInside[id]++ == 0 && values_[id].kind == ir::Value::Kind::Phi) phis_.push_back(id);
    };
    for (Position position = block_.begin; position < block_.end; ++position) {
      values_.forEachOutput(position, [&](ValueId id) { usesInside.try_emplace(id, 0); });
      values_.forEachInput(position, noteUse);
    }
    for (const ValueId phi : phis_) {
      if (isInside(fromLastTrip(phi))) ++usesInside[fromLastTrip(phi)];
    }
    return std::ranges::all_of(usesInside,
                               [&](const auto& uses) { return values_[uses.first].useCount == uses.second; });
  }

  [[nodiscard]] size_t backEdge() const { return block_.predecessors[0] == loop_.block ? 0 : 1; }
  [[nodiscard]] ValueId fromLastTrip(ValueId phi) const { return values_.incoming(phi)[backEdge()]; }
  [[nodiscard]] ValueId onEntry(ValueId phi) const { return values_.incoming(phi)[1 - backEdge()]; }
  [[nodiscard]] unsigned widthOf(ir::RegisterId reg) const { return ir::bitWidth(context_.function.typeOf(reg)); }

  [[nodiscard]] bool isInteger(ir::RegisterId reg) const {
    return ir::isInteger(context_.function.typeOf(reg)) && widthOf(reg) >= 16;
  }

  // All that the loop carries must grow by a constant.
  bool findCounters() {
    for (const ValueId phi : phis_) {
      const ir::RegisterId reg = values_[phi].reg;
      const auto step = addresses_.formOf(fromLastTrip(phi)).plus(addresses_.formOf(phi), -1);
      if (!step || !step->summands.empty() || !isSmall(step->constant) || !isInteger(reg)) return false;
      loop_.counters.push_back({.reg = reg, .step = step->constant});
    }
    return true;
  }

  static bool isSmall(int64_t step) { return step >= -kLargestStep && step <= kLargestStep; }

  bool findExitTest() {
    const ValueId condition = values_.guard(block_.end - 1);
    const Statement* test = values_.definition(condition);
    if (test == nullptr || !test->is(Opcode::Setp) || test->operands.size() != 3 || !ir::isInteger(test->type()) ||
        !isInside(condition)) {
      return false;
    }
    if (test->operands[2].isRegister() && !isInteger(test->operands[2].id)) return false;
    loop_.exitTest = values_[condition].position;
    const unsigned width = ir::bitWidth(test->type());
    const auto tested = progression(addresses_.formOf(loop_.exitTest, 1), width);
    const auto limit = progression(addresses_.formOf(loop_.exitTest, 2), width);
    if (!tested || !limit || tested->step == 0 || limit->step != 0) return false;

    using enum ir::Comparison;
    const bool isNegated = body_[block_.end - 1].guardNegated;
    loop_.testedStep = tested->step;
    const bool isOrdered = test->mnemonic->comparison == (isNegated ? Ge : Lt) && tested->step > 0;
    loop_.trips = countTrips(*tested, limit->start, width, isOrdered);
    return isOrdered || test->mnemonic->comparison == (isNegated ? Eq : Ne);
  }

  static uint64_t countTrips(const Progression& tested, const LinearForm& limit, unsigned width, bool isOrdered) {
    const auto distance = limit.plus(tested.start, -1, width);
    if (!distance || !distance->summands.empty()) return 0;
    // A sum that wraps on its way to the limit would fail an ordered test early.
    const bool mayWrap = !limit.summands.empty() || tested.start.constant < 0 || limit.constant < 0;
    if ((isOrdered && mayWrap) || distance->constant < -kLongestLoop || distance->constant > kLongestLoop) return 0;
    const int64_t repeats = distance->constant / tested.step;
    return repeats >= 0 && distance->constant % tested.step == 0 ? repeats + 1 : 0;
  }

  bool findAddresses() {
    const auto firstAddress = [&](Position access, LinearForm& start) {
      const ir::Operand& operand = body_[access].operands[ir::Access::addressIndex(body_[access])];
      if (!operand.isRegister()) return false;
      const auto address = progression(addresses_.accessAt(access).address, widthOf(operand.id));
      if (address) start = address->start;
      return address && address->step == loop_.size;
    };
    return firstAddress(loop_.store, loop_.destination) && (loop_.isFill() || firstAddress(loop_.load, loop_.source));
  }

  // Modulo 2 to the `width`.
  std::optional<Progression> progression(const LinearForm& form, unsigned width) {
    Progression sum{.start = {.constant = form.constant}};
    for (const auto& [atom, factor] : form.summands) {
      const auto part = progression(atom, width);
      const auto start = part ? sum.start.plus(part->start, factor) : std::nullopt;
      if (!start || (part->step != 0 && !isSmall(factor))) return std::nullopt;
      sum = {.start = *start, .step = sum.step + (part->step * factor)};
    }
    return isSmall(sum.step) ? std::optional(sum) : std::nullopt;
  }

  std::optional<Progression> progression(ir::AtomId id, unsigned width) {
    const ir::Atom& atom = addresses_[id];
    Progression fixed{.start = {.summands = {{.atom = id, .factor = 1}}}};
    if (atom.kind == ir::Atom::Kind::Extended) {
      const auto inner = progression(atom.inner, atom.innerWidth);
      if (!inner) return std::nullopt;
      return inner->step == 0 ? fixed : extended(*inner, atom.innerWidth);
    }
    if (atom.kind == ir::Atom::Kind::Value && atom.value == ir::kNone) return std::nullopt;
    if (!isInside(atom.value)) return fixed;

    const auto phi = std::ranges::find(phis_, atom.value);
    if (atom.kind != ir::Atom::Kind::Value || phi == phis_.end()) return std::nullopt;
    const auto [reg, step] = loop_.counters[static_cast<size_t>(phi - phis_.begin())];
    const Progression counter{.start = addresses_.formOf(onEntry(*phi)), .step = step};
    // A form leaves out a zero extension, but a counter that wraps makes the extended number jump.
    return widthOf(reg) >= width ? counter : extended(counter, widthOf(reg));
  }

  // The same numbers, if all are known to be the same under any extension from that width.
  [[nodiscard]] std::optional<Progression> extended(const Progression& number, unsigned width) const {
    const auto fits = [&](int64_t bits) { return static_cast<uint64_t>(bits) <= ir::lowMask(width - 1); };
    const int64_t first = number.start.constant;
    if (loop_.trips == 0 || !number.start.summands.empty() || !fits(first)) return std::nullopt;
    return fits(first + (number.step * static_cast<int64_t>(loop_.trips - 1))) ? std::optional(number) : std::nullopt;
  }

  PassContext& context_;
  ir::Addresses& addresses_;
  const ir::Values& values_;
  const std::vector<Statement>& body_;
  const ir::Block& block_;
  ByteLoop loop_;
  std::vector<ValueId> phis_;  // In the order of `loop_.counters`.
};

}  // namespace

std::optional<ByteLoop> matchByteLoop(PassContext& context, ir::Addresses& addresses, ir::BlockId block) {
  return ByteLoopMatcher(context, addresses, block).match();
}

}  // namespace ptxopt::passes
