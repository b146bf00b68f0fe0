#include "passes/memory/rebase.h"

namespace ptxopt::passes {

using ir::Operand;
using ir::Statement;

Operand Rebaser::twinOf(ir::Position position, size_t index) {
  const Operand twin =
      twinOf(context_.function.body[position].operands[index], context_.analyses.values().operand(position, index));
  while (!work_.empty()) {
    const ir::ValueId id = work_.back();
    work_.pop_back();
    if (id != ir::Values::kUndefined && !isRepeated_[id]) repeat(id);
  }
  return twin;
}

Operand Rebaser::twinOf(const Operand& operand, ir::ValueId value) {
  Operand twin = operand;
  if (operand.isSymbol()) {
    twin.kind = Operand::Kind::Immediate;
    return twin;
  }
  const auto [entry, isNew] = twins_.try_emplace(operand.id);
  if (isNew) entry->second = context_.rewriter.temporary(ir::bitWidth(context_.function.typeOf(operand.id))).id;
  twin.id = entry->second;
  work_.push_back(value);
  return twin;
}

void Rebaser::repeat(ir::ValueId id) {
  isRepeated_[id] = true;
  const ir::Values& values = context_.analyses.values();
  const ir::Value& value = values[id];
  if (value.kind == ir::Value::Kind::Phi) {
    work_.insert(work_.end(), values.incoming(id).begin(), values.incoming(id).end());
    return;
  }
  if (value.previous != ir::kNone) work_.push_back(value.previous);

  Statement twin = context_.function.body[value.position];
  const bool isStart = start_ == Start::OwnSpace && twin.is(ir::Opcode::Cvta);
  if (twin.is(ir::Opcode::Cvta)) {
    twin.mnemonic = &context_.module.mnemonics["mov." + std::string(ir::nameOf(twin.type()))];
  }
  for (size_t index = 0; index < twin.operands.size(); ++index) {
    if (index > 0 && (isStart || !pointers_.operand(value.position, index).isPointer())) continue;
    twin.operands[index] = twinOf(twin.operands[index], values.operand(value.position, index));
  }
  context_.rewriter.insertBefore(value.position, std::move(twin));
}

}  // namespace ptxopt::passes
