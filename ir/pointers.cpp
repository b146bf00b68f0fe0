#include "ir/pointers.h"

#include <algorithm>
#include <ranges>

#include "ir/addresses.h"

namespace ptxopt::ir {
namespace {

using Kind = Origin::Kind;

constexpr int kMostSweeps = 12;
// The windows of local and shared memory are aligned to more than this.
constexpr uint64_t kLargestOredIndex = 4095;

Origin either(const Origin& a, const Origin& b) {
  if (a.kind == Kind::Pending || a == b) return b;
  if (b.kind == Kind::Pending) return a;
  if (a.kind < Kind::Pointer && b.kind < Kind::Pointer) return {.kind = Kind::Foreign};
  if (!a.isPointer() || !b.isPointer() || a.space != b.space || a.isGeneric != b.isGeneric) {
    return {.kind = Kind::Mixed};
  }
  return {.kind = Kind::Pointer, .space = a.space, .isGeneric = a.isGeneric};
}

Origin sum(const Origin& a, const Origin& b) {
  if (a.kind == Kind::Pending || b.kind == Kind::Pending) return {};
  if (a.kind == Kind::Index || b.kind == Kind::Index) return a.kind == Kind::Index ? b : a;
  return {.kind = a.kind == Kind::Foreign && b.kind == Kind::Foreign ? Kind::Foreign : Kind::Mixed};
}

bool isTracked(Space space) { return space == Space::Local || space == Space::Shared; }

}  // namespace

Pointers::Pointers(const Module& module, const Function& function, Analyses& analyses)
    : function_(function),
      analyses_(analyses),
      values_(analyses.values()),
      addressBits_(module.target.addressBits),
      origins_(values_.size()) {
  const auto phiHasChanged = [&](ValueId id) {
    return values_[id].kind == Value::Kind::Phi && either(origins_[id], compute(id)) != origins_[id];
  };
  for (int sweep = 0;; ++sweep) {
    for (ValueId id = 1; id < values_.size(); ++id) origins_[id] = either(origins_[id], compute(id));
    // Only a phi reads a later value.
    if (std::ranges::none_of(std::views::iota(ValueId{1}, static_cast<ValueId>(values_.size())), phiHasChanged)) break;
    if (sweep == kMostSweeps) std::ranges::fill(origins_, Origin{.kind = Kind::Mixed});
  }
  findEscapes();
}

Origin Pointers::operand(Position position, size_t index) const {
  const Operand& operand = function_.body[position].operands[index];
  if (operand.isRegister()) return origins_[values_.operand(position, index)];
  Variable* variable = operand.isSymbol() ? function_.symbols[operand.id].variable : nullptr;
  if (variable == nullptr) return {.kind = Kind::Index};
  if (!isTracked(variable->space)) return {.kind = Kind::Foreign};
  return {.kind = Kind::Pointer, .space = variable->space, .variable = variable};
}

Origin Pointers::compute(ValueId id) const {
  const Value& value = values_[id];
  if (value.kind == Value::Kind::Phi) {
    Origin merged;
    if (value.useCount == 0) return merged;
    for (const ValueId input : values_.incoming(id)) merged = either(merged, origins_[input]);
    return merged;
  }
  if (values_.isPinned(value.reg)) return {.kind = Kind::Foreign};
  return value.previous == kNone ? result(value) : either(result(value), origins_[value.previous]);
}

Origin Pointers::result(const Value& value) const {
  const Position position = value.position;
  const Statement& statement = function_.body[position];
  const unsigned width = bitWidth(function_.typeOf(value.reg));
  if (width < 32) return {.kind = Kind::Index};
  if (statement.effect() != Effect::Pure) return {.kind = width < addressBits_ ? Kind::Index : Kind::Foreign};
  const auto in = [&](size_t index) { return operand(position, index); };
  const bool isPlain = isInteger(statement.type()) && !statement.has(Modifier::Sat) && !statement.has(Modifier::Cc);
  switch (isPlain ? statement.opcode() : Opcode::Unknown) {
    case Opcode::Mov: return statement.operands.size() == 2 ? in(1) : computedFrom(position, Kind::Foreign);
    case Opcode::Selp: return either(in(1), in(2));
    case Opcode::Add: return sum(in(1), in(2));
    case Opcode::Sub: return in(2).kind == Kind::Index ? in(1) : computedFrom(position, Kind::Foreign);
    case Opcode::Mad: {
      const bool scalesPointer = in(1).kind >= Kind::Pointer || in(2).kind >= Kind::Pointer;
      return scalesPointer ? Origin{.kind = Kind::Mixed} : in(3);
    }
    case Opcode::Or:
      for (const size_t index : {size_t{1}, size_t{2}}) {
        const Origin other = in(3 - index);
        const uint64_t limit = other.variable == nullptr ? kLargestOredIndex : other.variable->alignment - 1;
        if (other.isPointer() && analyses_.knownBits().operand(position, index).max <= limit) return sum(in(1), in(2));
      }
      break;
    case Opcode::Cvt:
    case Opcode::Cvta: return converted(position);
    case Opcode::Mul:
    case Opcode::Shl:
    case Opcode::Shr: return computedFrom(position, Kind::Index);
    default: break;
  }
  // Any other instruction may pass a foreign address on, unless it masks that down to an index.
  const Origin origin = computedFrom(position, Kind::Index);
  bool readsForeign = false;
  values_.forEachInput(position, [&](ValueId input) { readsForeign |= origins_[input].kind == Kind::Foreign; });
  if (origin.kind != Kind::Index || !readsForeign) return origin;
  const bool isSmall = statement.is(Opcode::And) && analyses_.knownBits().operand(position, 0).max <= INT32_MAX;
  return {.kind = isSmall ? Kind::Index : Kind::Foreign};
}

// `least`, unless a pointer has a part in it.
Origin Pointers::computedFrom(Position position, Kind least) const {
  const Operands& operands = function_.body[position].operands;
  for (size_t index = 0; index < operands.size(); ++index) {
    if (operands[index].written) continue;
    const Kind kind = operand(position, index).kind;
    if (kind >= Kind::Pointer) return {.kind = Kind::Mixed};
  }
  return {.kind = bitWidth(function_.body[position].typeOf(operands[0])) < addressBits_ ? Kind::Index : least};
}

Origin Pointers::converted(Position position) const {
  const Statement& statement = function_.body[position];
  const Mnemonic& mnemonic = *statement.mnemonic;
  Origin origin = operand(position, 1);
  if (origin.kind == Kind::Pending) return origin;
  if (statement.is(Opcode::Cvt)) {
    // An address within a space fits 32 bits.
    const bool keepsAddress = isInteger(mnemonic.sourceType) && bitWidth(mnemonic.sourceType) >= 32 &&
                              bitWidth(mnemonic.type) >= 32 && origin.isPointer() && !origin.isGeneric;
    return keepsAddress ? origin : computedFrom(position, Kind::Index);
  }
  if (!isTracked(mnemonic.space)) return computedFrom(position, Kind::Foreign);
  const bool fits =
      origin.isPointer() && origin.space == mnemonic.space && origin.isGeneric == mnemonic.has(Modifier::To);
  return {.kind = Kind::Pointer,
          .space = mnemonic.space,
          .isGeneric = !mnemonic.has(Modifier::To),
          .variable = fits ? origin.variable : nullptr};
}

bool Pointers::keepsInSight(Position position, size_t index, const Variable* variable) const {
  const Statement& statement = function_.body[position];
  if (statement.opaque) return false;
  if (Access::isOne(statement)) {
    const Space wanted = operand(position, index).isGeneric ? Space::Generic : variable->space;
    return statement.operands[index].address && statement.effect() < Effect::Ordered &&
           statement.mnemonic->space == wanted;
  }
  bool keeps = true;
  values_.forEachOutput(position, [&](ValueId output) { keeps = keeps && origins_[output].variable == variable; });
  return keeps || statement.is(Opcode::Setp);
}

void Pointers::findEscapes() {
  for (const BlockId block : analyses_.flow().preorder()) {
    for (Position position = analyses_.flow()[block].begin; position < analyses_.flow()[block].end; ++position) {
      const Statement& statement = function_.body[position];
      for (size_t index = 0; statement.isInstruction() && index < statement.operands.size(); ++index) {
        if (statement.operands[index].written) continue;
        const Variable* variable = operand(position, index).variable;
        if (variable != nullptr && !keepsInSight(position, index, variable)) escaped_.insert(variable);
      }
    }
  }
  for (ValueId id = 1; id < values_.size(); ++id) {
    const auto check = [&](ValueId input) {
      if (origins_[input].variable != origins_[id].variable) escaped_.insert(origins_[input].variable);
    };
    if (values_[id].kind == Value::Kind::Phi && values_[id].useCount > 0) {
      std::ranges::for_each(values_.incoming(id), check);
    }
    if (values_[id].previous != kNone) check(values_[id].previous);
  }
}

}  // namespace ptxopt::ir
