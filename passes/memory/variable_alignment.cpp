#include "passes/memory/variable_alignment.h"

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <set>

#include "passes/memory/chunks.h"

namespace ptxopt::passes {
namespace {

constexpr uint64_t kStaticSharedLimit = uint64_t{48} * 1024;

// One .align serves all the names in a statement. They follow each other among their scope's variables.
bool isDeclaredAlone(const std::vector<ir::Variable*>& variables, const ir::Variable& variable) {
  return std::ranges::equal_range(variables, variable.declaration.begin, {}, [](const ir::Variable* at) {
           return at->declaration.begin;
         }).size() <= 1;
}

// Why the variable cannot be aligned further; empty if it can.
std::string_view findObstacle(const PassContext& context, const ir::Variable& variable) {
  const ir::Function& function = context.function;
  if (variable.alignment >= kVectorSize) return "it is aligned already";
  if (variable.linkage != ir::Linkage::Internal || variable.users != 1) {
    return "it does not belong to one function alone";
  }
  if (!isDeclaredAlone(function.variables, variable) || !isDeclaredAlone(context.module.globals, variable)) {
    return "it is declared together with another";
  }
  if (variable.space == ir::Space::Local) return "";
  if (!function.isKernel) return "it does not belong to one kernel alone";
  if (std::ranges::any_of(function.body, [](const ir::Statement& at) { return at.isCall(); })) {
    return "a function that is called may need shared memory too";
  }

  // Padding would move dynamic shared memory, and could make a launch fail that asks for all there is.
  constexpr std::string_view kDynamic = "the kernel uses dynamic shared memory";
  std::set<const ir::Variable*> variables(function.variables.begin(), function.variables.end());
  for (const ir::Symbol& symbol : function.symbols) {
    if (symbol.name.ends_with("_smem_size")) return kDynamic;
    if (symbol.variable != nullptr) variables.insert(symbol.variable);
  }
  uint64_t size = 0;
  for (const ir::Variable* other : variables) {
    if (other->space != ir::Space::Shared) continue;
    if (other->linkage == ir::Linkage::External || other->size == 0) return kDynamic;
    size += std::min(other->size, kStaticSharedLimit) + std::max(other->alignment, kVectorSize) - 1;
  }
  return size > kStaticSharedLimit ? "padding might exceed the 48 KB of static shared memory" : "";
}

}  // namespace

bool VariableAligner::alignArrayOf(ir::Position access) {
  if (!pointers_) pointers_.emplace(context_.module, context_.function, context_.analyses);
  ir::Variable* variable =
      pointers_->operand(access, ir::Access::addressIndex(context_.function.body[access])).variable;
  if (variable == nullptr) return false;
  if (const auto earlier = wasAligned_.find(variable); earlier != wasAligned_.end()) return earlier->second;
  if (const std::string_view obstacle = findObstacle(context_, *variable); !obstacle.empty()) {
    context_.remark(false, access, fmt::format("{} is not aligned further: {}", variable->name, obstacle));
    return wasAligned_[variable] = false;
  }
  variable->alignment = kVectorSize;
  variable->realigned = true;
  context_.rewriter.markChanged();
  context_.count(variable->space == ir::Space::Local ? "memory.local-arrays-aligned" : "memory.shared-arrays-aligned");
  context_.remark(true, access, fmt::format("aligned {} to {} bytes", variable->name, kVectorSize));
  return wasAligned_[variable] = true;
}

}  // namespace ptxopt::passes
