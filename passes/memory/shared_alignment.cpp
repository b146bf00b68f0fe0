#include "passes/memory/shared_alignment.h"

#include <algorithm>
#include <set>

namespace ptxopt::passes {
namespace {

constexpr uint64_t kStaticSharedLimit = uint64_t{48} * 1024;

// One .align serves all the names in a statement. They follow each other among their scope's variables.
bool isDeclaredAlone(const std::vector<ir::Variable*>& variables, const ir::Variable& variable) {
  return std::ranges::equal_range(variables, variable.declaration.begin, {}, [](const ir::Variable* at) {
           return at->declaration.begin;
         }).size() <= 1;
}

}  // namespace

std::string_view obstacleToAligning(const PassContext& context, const ir::Variable& variable, unsigned alignment) {
  const ir::Function& function = context.function;
  if (!function.isKernel || variable.linkage != ir::Linkage::Internal || variable.users != 1) {
    return "it does not belong to one kernel alone";
  }
  if (!isDeclaredAlone(function.variables, variable) || !isDeclaredAlone(context.module.globals, variable)) {
    return "it is declared together with another";
  }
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
    size += std::min(other->size, kStaticSharedLimit) + std::max(other->alignment, alignment) - 1;
  }
  return size > kStaticSharedLimit ? "padding might exceed the 48 KB of static shared memory" : "";
}

}  // namespace ptxopt::passes
