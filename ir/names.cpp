#include "ir/names.h"

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <iterator>

namespace ptxopt::ir {
namespace {

// A stem that occurs in no name that the function can mention.
std::string unusedPrefix(const Module& module, const Function& function) {
  const std::string_view text = function.source.in(module.source);
  std::string prefix = "opt_";
  for (int attempt = 1; text.find(prefix) != std::string_view::npos; ++attempt) prefix = fmt::format("opt{}_", attempt);
  return prefix;
}

bool encloses(const Function& function, ScopeId outer, ScopeId inner) {
  while (inner != kNone && inner > outer) inner = function.scopeParents[inner];
  return inner == outer;
}

}  // namespace

Names::Names(const Module& module, const Function& function)
    : function_(function),
      prefix_(unusedPrefix(module, function)),
      numbers_(function.registers.size(), kNone),
      countByType_(static_cast<size_t>(Type::F64) + 1) {
  uint32_t offset = function.bodySource.begin;
  for (const Statement& statement : function.body) {
    offset = std::max(offset, statement.source.end);
    if (statement.isGuarded()) renameIfHidden(statement.guard, statement, offset);
    for (const Operand& operand : statement.operands) {
      if (operand.isRegister()) renameIfHidden(operand.id, statement, offset);
    }
  }
}

void Names::renameIfHidden(RegisterId id, const Statement& user, uint32_t offset) {
  const Register& reg = function_.registers[id];
  // A pinned register is only ever mentioned beside its mentions in the source.
  if (isRenamed(id) || reg.pinned) return;
  if (reg.declaration != kNone) {
    if (!user.edited) return;
    const RegisterDeclaration& declaration = function_.declarations[reg.declaration];
    const bool mayBeShadowed = declaration.shadowed && user.scope != declaration.scope;
    if (!mayBeShadowed && !declaration.removed && declaration.statement.end <= offset &&
        encloses(function_, declaration.scope, user.scope)) {
      return;
    }
  }
  numbers_[id] = countByType_[static_cast<size_t>(reg.type)]++;
}

void Names::appendRegister(std::string& out, RegisterId id) const {
  if (isRenamed(id)) {
    out.append("%").append(prefix_).append(nameOf(function_.typeOf(id))).append("_");
    out += fmt::format_int(numbers_[id]).c_str();
  } else {
    out += function_.registers[id].name;
  }
}

void Names::appendSymbol(std::string& out, SymbolId id) const {
  const std::string_view name = function_.symbols[id].name;
  if (name.empty()) {
    fmt::format_to(std::back_inserter(out), "${}L{}", prefix_, id);
  } else {
    out += name;
  }
}

std::vector<std::string> Names::declarations() const {
  std::vector<std::string> lines;
  for (size_t type = 0; type < countByType_.size(); ++type) {
    if (countByType_[type] == 0) continue;
    lines.push_back(
        fmt::format(".reg .{0} %{1}{0}_<{2}>;", nameOf(static_cast<Type>(type)), prefix_, countByType_[type]));
  }
  return lines;
}

}  // namespace ptxopt::ir
