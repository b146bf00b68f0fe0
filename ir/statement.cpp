#include "ir/statement.h"

#include <algorithm>
#include <cctype>

namespace ptxopt::ir {

Slot Slot::vector(std::span<const Operand> elements) {
  Slot slot;
  for (Operand element : elements) {
    element.braced = true;
    slot.operands.push_back(element);
  }
  return slot;
}

Statement Statement::instruction(const Mnemonic& mnemonic, std::span<const Slot> slots) {
  Statement statement{.edited = true, .mnemonic = &mnemonic};
  for (size_t index = 0; index < slots.size(); ++index) {
    for (Operand operand : slots[index].operands) {
      operand.slot = static_cast<uint8_t>(index);
      operand.written = std::isupper(mnemonic.slots.at(index)) != 0;
      // A lone operand may have been taken out of another instruction's vector.
      operand.braced = slots[index].operands.size() > 1 && operand.braced;
      statement.operands.push_back(operand);
    }
  }
  for (Operand& operand : statement.operands) {
    if (operand.isImmediate() && !operand.address) operand.bits &= lowMask(bitWidth(statement.typeOf(operand)));
  }
  return statement;
}

Statement Statement::label(SymbolId label) {
  return {.kind = Kind::Label, .edited = true, .operands = {Operand::symbol(label)}};
}

std::span<const Operand> Statement::slot(unsigned index) const {
  const auto found =
      std::ranges::equal_range(operands, index, {}, [](const Operand& at) -> unsigned { return at.slot; });
  return {operands.data() + (found.begin() - operands.begin()), found.size()};
}

Type Statement::typeOfElement(unsigned slot) const {
  const Type whole = mnemonic->slotType(slot);
  if (mnemonic->opcode != Opcode::Mov) return whole;
  return untypedOfWidth(bitWidth(whole) / static_cast<unsigned>(this->slot(slot).size()));
}

bool Statement::accepts(const Operand& operand, Type registerType) const {
  if (operand.address) return isInteger(registerType);
  const Type wanted = typeOf(operand);
  const bool mayBeWider = is(Opcode::Ld) || is(Opcode::Ldu) || is(Opcode::St) || is(Opcode::Cvt);
  if (bitWidth(registerType) != bitWidth(wanted)) {
    return mayBeWider && bitWidth(registerType) > bitWidth(wanted) && isInteger(wanted) && isInteger(registerType);
  }
  if (isUntyped(registerType) || registerType == wanted) return true;
  // The elements of a vector must agree with each other, which an untyped register always does.
  if (operand.braced) return false;
  return isUntyped(wanted) || (isInteger(wanted) && isInteger(registerType));
}

}  // namespace ptxopt::ir
