// Deletes pure instructions and weak loads on which no effect depends. The carry flag is a value like any other, so
// an add.cc whose sum is unused stays while its flag is read.
#include <algorithm>

#include "passes/cleanup/cleanup.h"

namespace ptxopt::passes {
namespace {

using ir::Position;
using ir::Statement;

// The result of a call has to be fetched.
bool fetchesResult(const ir::Function& function, const Statement& load) {
  const ir::Operand& address = load.operands.back();
  if (load.mnemonic->space != ir::Space::Param || !address.isSymbol()) return false;
  const ir::Variable* variable = function.symbols[address.id].variable;
  return variable == nullptr || !function.isParameter(*variable);
}

bool hasEffect(const PassContext& context, Position position) {
  const ir::Function& function = context.function;
  const Statement& statement = function.body[position];
  if (statement.effect() == ir::Effect::Load) {
    if (context.isDescribed(position) || fetchesResult(function, statement)) return true;
  } else if (statement.effect() != ir::Effect::Pure) {
    return true;
  }
  const ir::Values& values = context.analyses.values();
  return std::ranges::any_of(statement.operands, [&](const ir::Operand& operand) {
    if (operand.isSymbol()) return function.symbols[operand.id].kind == ir::Symbol::Kind::Changing;
    return operand.isRegister() && operand.written && values.isPinned(operand.id);
  });
}

}  // namespace

void removeDeadCode(PassContext& context) {
  const std::vector<Statement>& body = context.function.body;
  const ir::ControlFlow& flow = context.analyses.flow();
  const ir::Values& values = context.analyses.values();

  std::vector<bool> isLive(body.size());
  std::vector<bool> isNeeded(values.size());
  std::vector<ir::ValueId> work;
  const auto need = [&](ir::ValueId value) {
    if (!isNeeded[value]) work.push_back(value);
    isNeeded[value] = true;
  };
  const auto keep = [&](Position position) {
    if (!isLive[position]) values.forEachInput(position, need);
    isLive[position] = true;
  };

  const bool flagIsUntracked = values.isPinned(ir::kCarryFlag);
  for (Position position = 0; position < body.size(); ++position) {
    const Statement& statement = body[position];
    if (!statement.isInstruction() || !flow[flow.blockOf(position)].isReachable() || hasEffect(context, position) ||
        (flagIsUntracked && statement.mnemonic->writesCarry)) {
      keep(position);
    }
  }
  while (!work.empty()) {
    const ir::ValueId id = work.back();
    work.pop_back();
    if (values[id].kind == ir::Value::Kind::Definition) keep(values[id].position);
    if (values[id].kind == ir::Value::Kind::Phi) std::ranges::for_each(values.incoming(id), need);
  }

  for (Position position = 0; position < body.size(); ++position) {
    if (isLive[position]) continue;
    context.rewriter.erase(position);
    context.count("dead-code.instructions");
  }
}

}  // namespace ptxopt::passes
