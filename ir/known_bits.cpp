#include "ir/known_bits.h"

#include <algorithm>
#include <ranges>

namespace ptxopt::ir {
namespace {

__extension__ using Wide = unsigned __int128;

// Holds for no number, so that merging it changes nothing. Values start here, which lets loops keep their facts.
constexpr Known kUnreached{.zeros = ~uint64_t{0}, .ones = ~uint64_t{0}, .max = 0};
// From this sweep on, a phi that still changes gives up.
constexpr int kPatience = 3;

Known either(const Known& a, const Known& b) {
  return {.zeros = a.zeros & b.zeros, .ones = a.ones & b.ones, .max = std::max(a.max, b.max)};
}

// Cuts to a width, and lets the bits and the maximum sharpen each other.
Known truncated(Known known, unsigned width) {
  known.zeros |= ~lowMask(width);
  known.ones &= lowMask(width);
  known.max = std::min(known.max, ~known.zeros);
  known.zeros |= ~lowMask(static_cast<unsigned>(std::bit_width(known.max)));
  return known;
}

Known bounded(Wide max, unsigned trailingZeros) {
  return {.zeros = lowMask(trailingZeros), .max = static_cast<uint64_t>(std::min<Wide>(max, ~uint64_t{0}))};
}

Known signExtended(Known known, unsigned from) {
  if (from >= 64 || known.max <= lowMask(from - 1)) return known;
  return {.zeros = known.zeros & lowMask(from), .ones = static_cast<uint64_t>(signExtend(known.ones, from))};
}

Known shiftedLeft(const Known& known, uint64_t count) {
  if (count >= 64) return Known::exactly(0);
  return {.zeros = (known.zeros << count) | lowMask(static_cast<unsigned>(count)),
          .ones = known.ones << count,
          .max = bounded(Wide{known.max} << count, 0).max};
}

Known shiftedRight(const Known& known, uint64_t count) {
  if (count >= 64) return Known::exactly(0);
  return {.zeros = ~(~known.zeros >> count), .ones = known.ones >> count, .max = known.max >> count};
}

Known inverted(const Known& known) { return {.zeros = known.ones, .ones = known.zeros}; }

Known disjunction(const Known& a, const Known& b) {
  return {.zeros = a.zeros & b.zeros, .ones = a.ones | b.ones, .max = bounded(Wide{a.max} + b.max, 0).max};
}

// A bit of the sum is known where both addends' are, and the least and the largest sum carry the same into it.
Known sum(const Known& a, const Known& b, uint64_t leastCarry, uint64_t mostCarry) {
  const uint64_t least = a.ones + b.ones + leastCarry;
  const uint64_t most = ~a.zeros + ~b.zeros + mostCarry;
  const uint64_t sameCarry = ~((least ^ a.ones ^ b.ones) ^ (most ^ a.zeros ^ b.zeros));
  const uint64_t known = (a.zeros | a.ones) & (b.zeros | b.ones) & sameCarry;
  return {.zeros = ~least & known, .ones = least & known, .max = bounded(Wide{a.max} + b.max + mostCarry, 0).max};
}

Known product(const Known& a, const Known& b) {
  if (a.isConstant() && b.isConstant()) return Known::exactly(a.ones * b.ones);
  return bounded(Wide{a.max} * b.max, std::min(64U, a.trailingZeros() + b.trailingZeros()));
}

bool isFollowed(const Mnemonic& mnemonic) {
  if (mnemonic.type == Type::Pred) return mnemonic.opcode == Opcode::Mov;
  return isInteger(mnemonic.type) && bitWidth(mnemonic.type) <= 64 && !mnemonic.has(Modifier::Sat) &&
         mnemonic.opcode != Opcode::Setp && mnemonic.opcode != Opcode::Set;
}

}  // namespace

// A block has at most 1024 threads.
uint64_t largestOf(const Symbol& symbol) {
  if (symbol.kind == Symbol::Kind::Special && symbol.name.starts_with("%tid.")) return 1023;
  return symbol.kind == Symbol::Kind::Special && symbol.name == "%laneid" ? 31 : ~uint64_t{0};
}

KnownBits::KnownBits(const Function& function, const Values& values)
    : function_(function), values_(values), known_(values.size(), kUnreached), visits_(values.size(), kUnvisited) {}

// All that `compute` reads.
void KnownBits::forEachDependency(ValueId id, const auto& visit) const {
  const Value& value = values_[id];
  if (value.kind == Value::Kind::Phi && value.useCount > 0) std::ranges::for_each(values_.incoming(id), visit);
  if (value.kind != Value::Kind::Definition) return;
  if (value.previous != kNone) visit(value.previous);
  const Statement& statement = function_.body[value.position];
  if (value.reg == kCarryFlag || statement.effect() != Effect::Pure || !isFollowed(*statement.mnemonic)) return;
  for (size_t index = 0; index < statement.operands.size(); ++index) {
    const Operand& operand = statement.operands[index];
    if (operand.isRegister() && !operand.written) visit(values_.operand(value.position, index));
  }
}

// Gabow's search for strongly connected components, which finishes each after all that it depends on.
void KnownBits::solve(ValueId root) const {
  struct Step {
    ValueId id;
    bool isLeaving;
  };
  boost::container::small_vector<Step, 64> steps{{.id = root, .isLeaving = false}};
  boost::container::small_vector<ValueId, 64> open;
  boost::container::small_vector<uint32_t, 64> firstOfComponent;
  while (!steps.empty()) {
    const auto [id, isLeaving] = steps.back();
    steps.pop_back();
    if (visits_[id] == kUnvisited) {
      open.push_back(id);
      visits_[id] = firstOfComponent.emplace_back(open.size());
      steps.push_back({.id = id, .isLeaving = true});
      forEachDependency(id, [&](ValueId input) {
        if (visits_[input] != kSolved) steps.push_back({.id = input, .isLeaving = false});
      });
    } else if (!isLeaving) {
      while (firstOfComponent.back() > visits_[id]) firstOfComponent.pop_back();
    } else if (firstOfComponent.back() == visits_[id]) {
      const size_t first = visits_[id] - 1;
      const std::span members(open.data() + first, open.size() - first);
      if (members.size() == 1) {
        known_[id] = compute(id);
      } else {
        solveCycle(members);
      }
      for (const ValueId member : members) visits_[member] = kSolved;
      open.resize(first);
      firstOfComponent.pop_back();
    }
  }
}

void KnownBits::solveCycle(std::span<ValueId> members) const {
  std::ranges::sort(members);
  const auto isPhi = [&](ValueId id) { return values_[id].kind == Value::Kind::Phi; };
  // Only a phi reads a later value, so all is settled once no phi changes.
  bool changed = true;
  for (int sweep = 1; changed; ++sweep) {
    for (const ValueId id : members) known_[id] = isPhi(id) ? either(known_[id], compute(id)) : compute(id);
    changed = false;
    for (const ValueId phi : members | std::views::filter(isPhi)) {
      const unsigned width = bitWidth(function_.typeOf(values_[phi].reg));
      Known merged = either(known_[phi], compute(phi));
      if (merged == known_[phi] && sweep < 4 * kPatience) continue;
      if (sweep >= kPatience) merged = truncated(bounded(~uint64_t{0}, merged.trailingZeros()), width);
      if (sweep >= 4 * kPatience) merged = Known::anything(width);
      changed |= std::exchange(known_[phi], merged) != merged;
    }
  }
}

Known KnownBits::operand(Position position, size_t index) const {
  const Statement& statement = function_.body[position];
  const Operand& operand = statement.operands[index];
  if (operand.isImmediate()) return Known::exactly(operand.bits);
  const unsigned width = operand.address ? 64 : bitWidth(statement.typeOf(operand));
  if (operand.isSymbol()) return truncated(bounded(largestOf(function_.symbols[operand.id]), 0), width);
  if (!operand.isRegister() || operand.negated) return Known::anything(width);
  return truncated((*this)[values_.operand(position, index)], width);
}

Known KnownBits::compute(ValueId id) const {
  const Value& value = values_[id];
  if (value.kind == Value::Kind::Undefined) return {};
  const unsigned width = bitWidth(function_.typeOf(value.reg));
  if (width == 0 || width > 64) return {};
  if (values_.isPinned(value.reg)) return Known::anything(width);
  if (value.kind == Value::Kind::Phi) {
    if (value.useCount == 0) return Known::anything(width);
    Known merged = kUnreached;
    for (const ValueId input : values_.incoming(id)) merged = either(merged, known_[input]);
    return truncated(merged, width);
  }
  if (value.reg == kCarryFlag || function_.body[value.position].opaque) return Known::anything(width);
  return truncated(value.previous == kNone ? result(value) : either(result(value), known_[value.previous]), width);
}

Known KnownBits::result(const Value& value) const {
  const Statement& statement = function_.body[value.position];
  const Mnemonic& mnemonic = *statement.mnemonic;
  const unsigned width = bitWidth(mnemonic.type);
  if (!isFollowed(mnemonic)) return {};
  const auto in = [&](size_t index) { return operand(value.position, index); };
  // ld and cvt fill a wider register by the type's sign.
  const auto extended = [&](const Known& known) {
    return isSigned(mnemonic.type) ? signExtended(truncated(known, width), width) : truncated(known, width);
  };
  switch (mnemonic.opcode) {
    case Opcode::Mov: return moved(value);
    case Opcode::Ld:
    case Opcode::Ldu: return extended({});
    case Opcode::Cvt:
      if (!isInteger(mnemonic.sourceType)) return {};
      return extended(isSigned(mnemonic.sourceType) ? signExtended(in(1), bitWidth(mnemonic.sourceType)) : in(1));
    case Opcode::Selp: return either(in(1), in(2));
    case Opcode::Not: return inverted(in(1));
    case Opcode::And:
      return {
          .zeros = in(1).zeros | in(2).zeros, .ones = in(1).ones & in(2).ones, .max = std::min(in(1).max, in(2).max)};
    case Opcode::Or: return disjunction(in(1), in(2));
    case Opcode::Xor:
      return {.zeros = (in(1).zeros & in(2).zeros) | (in(1).ones & in(2).ones),
              .ones = (in(1).zeros & in(2).ones) | (in(1).ones & in(2).zeros)};
    case Opcode::Shl:
      return in(2).isConstant() ? shiftedLeft(in(1), in(2).ones) : bounded(~uint64_t{0}, in(1).trailingZeros());
    case Opcode::Shr:
      if (isSigned(mnemonic.type) && in(1).max > lowMask(width - 1)) return {};
      return in(2).isConstant() ? shiftedRight(in(1), in(2).ones) : bounded(in(1).max, 0);
    case Opcode::Bfe:
      if (isSigned(mnemonic.type) || in(3).max >= 64) return {};
      return Known::anything(static_cast<unsigned>(in(3).max));
    case Opcode::Popc:
    case Opcode::Clz: return bounded(width, 0);
    case Opcode::Cnot: return bounded(1, 0);
    case Opcode::Min:
    case Opcode::Max: return extreme(value.position);
    default: return arithmetic(value.position);
  }
}

Known KnownBits::extreme(Position position) const {
  const Statement& statement = function_.body[position];
  const uint64_t largestPositive = lowMask(bitWidth(statement.type()) - 1);
  if (statement.has(Modifier::Relu)) return bounded(largestPositive, 0);
  const Known a = operand(position, 1);
  const Known b = operand(position, 2);
  const bool agreesWithUnsigned = !isSigned(statement.type()) || std::max(a.max, b.max) <= largestPositive;
  if (statement.is(Opcode::Min)) return agreesWithUnsigned ? bounded(std::min(a.max, b.max), 0) : either(a, b);
  if (agreesWithUnsigned || std::min(a.max, b.max) > largestPositive) return either(a, b);

  // One side is not negative, so neither is the result. The other may be the first step of a clamp.
  uint64_t most = largestPositive;
  const ValueId other = values_.operand(position, a.max > largestPositive ? 1 : 2);
  if (const Statement* inner = values_.definition(other);
      inner != nullptr && inner->is(Opcode::Min) && inner->type() == statement.type()) {
    most = std::min({most, operand(values_[other].position, 1).max, operand(values_[other].position, 2).max});
  }
  return bounded(std::max(most, std::min(a.max, b.max)), 0);
}

Known KnownBits::moved(const Value& value) const {
  const Statement& statement = function_.body[value.position];
  const Operands& operands = statement.operands;
  const size_t targets = statement.slot(0).size();
  const unsigned partWidth = bitWidth(statement.typeOf(operands.back()));
  Known whole = Known::exactly(0);
  for (size_t index = targets; index < operands.size(); ++index) {
    whole = disjunction(whole, shiftedLeft(operand(value.position, index), (index - targets) * partWidth));
  }
  return shiftedRight(whole, uint64_t{value.operand} * bitWidth(statement.typeOf(operands.front())));
}

Known KnownBits::arithmetic(Position position) const {
  const Mnemonic& mnemonic = *function_.body[position].mnemonic;
  const unsigned width = bitWidth(mnemonic.type);
  const auto in = [&](size_t index) { return operand(position, index); };
  const auto multiplied = [&] {
    const auto factor = [&](size_t index) {
      return isSigned(mnemonic.type) ? signExtended(in(index), width) : in(index);
    };
    if (mnemonic.has(Modifier::Wide)) return product(factor(1), factor(2));
    if (!mnemonic.has(Modifier::Hi)) return product(in(1), in(2));
    return isSigned(mnemonic.type) ? Known{} : bounded((Wide{in(1).max} * in(2).max) >> width, 0);
  };
  const uint64_t carry = mnemonic.readsCarry ? 1 : 0;
  switch (mnemonic.opcode) {
    case Opcode::Add:
    case Opcode::Addc: return sum(in(1), in(2), 0, carry);
    case Opcode::Sub: return sum(in(1), inverted(in(2)), 1, 1);
    case Opcode::Neg: return sum(Known::exactly(0), inverted(in(1)), 1, 1);
    case Opcode::Mul: return multiplied();
    case Opcode::Mad:
    case Opcode::Madc: return sum(multiplied(), in(3), 0, carry);
    case Opcode::Rem: return isSigned(mnemonic.type) || in(2).ones == 0 ? Known{} : bounded(in(2).max - 1, 0);
    default: return {};
  }
}

}  // namespace ptxopt::ir
