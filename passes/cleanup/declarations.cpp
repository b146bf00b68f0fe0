// Removes the declarations of registers that no statement mentions, and the braces of scopes that declare nothing.
#include <algorithm>
#include <numeric>
#include <ranges>
#include <utility>

#include "ir/names.h"
#include "passes/cleanup/cleanup.h"

namespace ptxopt::passes {
namespace {

using ir::Position;
using ir::Statement;

std::vector<bool> findUsedDeclarations(PassContext& context) {
  ir::Function& function = context.function;
  // A register that the printer gives a new name has no use for its old one. Having no declaration keeps
  // it renamed whatever happens to the statement that caused it.
  const std::optional<ir::Names> names =
      function.changed ? std::optional<ir::Names>(std::in_place, context.module, function) : std::nullopt;
  std::vector<bool> isUsed(function.declarations.size());
  for (const Statement& statement : function.body) {
    const auto mention = [&](ir::RegisterId id) {
      uint32_t& declaration = function.registers[id].declaration;
      if (names && names->isRenamed(id) && std::exchange(declaration, ir::kNone) != ir::kNone) {
        context.rewriter.markChanged();
      }
      if (declaration != ir::kNone) isUsed[declaration] = true;
    };
    if (statement.isGuarded()) mention(statement.guard);
    for (const ir::Operand& operand : statement.operands) {
      if (operand.isRegister()) mention(operand.id);
    }
  }
  return isUsed;
}

// Returns whether the whole statement went.
bool pruneDeclaration(PassContext& context, Position position, const std::vector<bool>& isUsed) {
  std::vector<ir::RegisterDeclaration>& all = context.function.declarations;
  const auto declared = std::ranges::equal_range(all, context.function.body[position].source.begin, {},
                                                 [](const ir::RegisterDeclaration& at) { return at.statement.begin; });
  for (ir::RegisterDeclaration& declaration : declared) {
    if (declaration.removed || isUsed[static_cast<size_t>(&declaration - all.data())]) continue;
    declaration.removed = true;
    context.rewriter.markChanged();
    context.count("declarations.registers");
  }
  if (declared.empty() || !std::ranges::all_of(declared, &ir::RegisterDeclaration::removed)) return false;
  context.rewriter.erase(position);
  return true;
}

// Other passes go by a statement's scope, and have to see what a second run would.
void leaveScopes(ir::Function& function, const std::vector<ir::ScopeId>& removed) {
  if (removed.empty()) return;
  std::vector<ir::ScopeId> homes(function.scopeParents.size());
  std::iota(homes.begin(), homes.end(), 0);
  // Scopes close from the inside out.
  for (const ir::ScopeId scope : removed | std::views::reverse) homes[scope] = homes[function.scopeParents[scope]];
  for (Statement& statement : function.body) statement.scope = homes[statement.scope];
}

}  // namespace

void removeUnusedDeclarations(PassContext& context) {
  const std::vector<Statement>& body = context.function.body;
  const std::vector<bool> isUsed = findUsedDeclarations(context);
  std::vector<ir::ScopeId> removed;
  std::vector<Position> opened{ir::kNone};  // For each open scope, its brace if that can go.
  for (Position position = 0; position < body.size(); ++position) {
    switch (body[position].kind) {
      case Statement::Kind::Instruction:
      case Statement::Kind::Location: break;
      case Statement::Kind::OpenScope: opened.push_back(position); break;
      case Statement::Kind::CloseScope:
        if (opened.back() != ir::kNone) {
          context.rewriter.erase(opened.back());
          context.rewriter.erase(position);
          context.count("declarations.scopes");
          removed.push_back(body[position].scope);
        }
        opened.pop_back();
        break;
      case Statement::Kind::Declaration:
        if (pruneDeclaration(context, position, isUsed)) break;
        [[fallthrough]];
      default: opened.back() = ir::kNone;
    }
  }
  leaveScopes(context.function, removed);
}

}  // namespace ptxopt::passes
