#include "ir/verifier.h"

#include <spdlog/fmt/fmt.h>

#include <algorithm>

#include "ir/values.h"

namespace ptxopt::ir {
namespace {

// A vector may hold typed registers if all have one type, which Statement::accepts cannot see from one operand.
bool fits(const Function& function, const Statement& statement, Operand operand) {
  operand.braced = false;
  if (!statement.slot(operand.slot).front().braced) return statement.accepts(operand, function.typeOf(operand.id));
  const bool isPack = statement.is(Opcode::Mov);
  const unsigned width = bitWidth(function.typeOf(operand.id));
  const unsigned wanted = bitWidth(statement.typeOf(statement.slot(operand.slot).front()));
  return isPack ? width == wanted : width >= wanted;
}

std::string_view operandFault(const Function& function, const Statement& statement, const Operand& operand) {
  if (operand.isSymbol() && operand.id >= function.symbols.size()) return "a symbol does not exist";
  if (operand.written && (operand.isImmediate() || operand.isSymbol())) return "a destination is no register";
  if (!operand.isRegister()) return {};
  if (operand.id == kCarryFlag || operand.id >= function.registers.size()) return "a register does not exist";
  return fits(function, statement, operand) ? "" : "a register has the wrong type";
}

std::string_view instructionFault(const Module& module, const Function& function, const Statement& statement) {
  const Mnemonic& mnemonic = *statement.mnemonic;
  if (statement.opaque || !mnemonic.understood) return "it is not in the opcode table";
  const size_t slots = statement.operands.empty() ? 0 : statement.operands.back().slot + 1;
  if (slots < mnemonic.requiredSlots || slots > mnemonic.slots.size()) return "it has the wrong number of operands";
  if (!std::ranges::is_sorted(statement.operands, {}, &Operand::slot)) return "its operands are out of order";
  if (statement.isGuarded() &&
      (statement.guard >= function.registers.size() || function.typeOf(statement.guard) != Type::Pred)) {
    return "its guard is no predicate";
  }
  if ((mnemonic.readsCarry || mnemonic.writesCarry) && bitWidth(mnemonic.type) == 64 &&
      !module.target.supports(gates::kCarry64)) {
    return "the module's .version has no 64-bit carries";
  }
  for (const Operand& operand : statement.operands) {
    if (const std::string_view fault = operandFault(function, statement, operand); !fault.empty()) return fault;
  }
  return repeatsDestination(statement) ? "a destination is repeated" : "";
}

std::string describe(const Function& function, Position position, std::string_view fault) {
  return fmt::format("statement {} ({}): {}", position, function.body[position].mnemonic->text, fault);
}

// The input may read what was never written, and so may a copy of that. A new register or carry reader may not.
std::string dataFlowFault(const Function& function) {
  const ControlFlow flow(function);
  const Values values(function, flow);
  for (const BlockId block : flow.preorder()) {
    for (Position position = flow[block].begin; position < flow[block].end; ++position) {
      const Statement& statement = function.body[position];
      if (!statement.isInstruction() || !statement.edited) continue;
      if (statement.source.empty() && values.carryIn(position) == Values::kUndefined) {
        return describe(function, position, "nothing sets the carry flag before it");
      }
      // Like the join of two paths, a select may have an arm that was never written.
      for (size_t index = statement.is(Opcode::Selp) ? 3 : 0; index < statement.operands.size(); ++index) {
        const Operand& operand = statement.operands[index];
        if (operand.isRegister() && !operand.written && function.registers[operand.id].name.empty() &&
            values.operand(position, index) == Values::kUndefined) {
          return describe(function, position, "it reads a new register that nothing has written");
        }
      }
    }
  }
  return {};
}

}  // namespace

bool repeatsDestination(const Statement& statement) {
  const Operands& operands = statement.operands;
  for (size_t later = 1; later < operands.size() && operands[later].written; ++later) {
    const auto isSame = [&](const Operand& other) { return other.isRegister() && other.id == operands[later].id; };
    if (operands[later].isRegister() && std::ranges::any_of(std::span(operands.data(), later), isSame)) return true;
  }
  return false;
}

Verifier::Verifier(const Module& module, const Function& function) : module_(module), function_(function) {
  for (const Statement& statement : function.body) {
    if (statement.opcode() != Opcode::Unknown && !instructionFault(module, function, statement).empty()) {
      faultyInInput_.insert(statement.source.begin);
    }
  }
}

std::string Verifier::findFault() const {
  const std::string fault = structureFault();
  return fault.empty() ? dataFlowFault(function_) : fault;
}

std::string Verifier::structureFault() const {
  std::vector<bool> isDefined(function_.symbols.size());
  uint32_t offset = 0;
  for (Position position = 0; position < function_.body.size(); ++position) {
    const Statement& statement = function_.body[position];
    if (!statement.source.empty() && statement.source.begin < offset) return "the source's statements are out of order";
    offset = std::max(offset, statement.source.end);
    if (statement.scope >= function_.scopeParents.size()) return "a scope does not exist";
    if (statement.kind == Statement::Kind::Label) {
      if (statement.edited && isDefined[statement.operands[0].id]) return "a label is defined twice";
      isDefined[statement.operands[0].id] = true;
    } else if (statement.isInstruction() && statement.edited && !faultyInInput_.contains(statement.source.begin)) {
      const std::string_view fault = instructionFault(module_, function_, statement);
      if (!fault.empty()) return describe(function_, position, fault);
    }
  }
  for (Position position = 0; position < function_.body.size(); ++position) {
    const Statement& statement = function_.body[position];
    if (statement.is(Opcode::Bra) && !isDefined[statement.operands[0].id]) {
      return describe(function_, position, "its label is not defined");
    }
  }
  return {};
}

}  // namespace ptxopt::ir
