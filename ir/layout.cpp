#include "ir/layout.h"

#include <algorithm>
#include <map>
#include <tuple>

namespace ptxopt::ir {
namespace {

constexpr uint64_t kFirstAddress = kGenericWindow + 0x1000'0000;
constexpr uint64_t kUnknownLength = uint64_t{256} << 10;  // More than any GPU's shared memory.

}  // namespace

Layout::Layout(std::initializer_list<const Module*> modules, uint64_t slack) {
  // The function, the name, and how many of that name came before. Parameters have no name here.
  using Key = std::tuple<std::string_view, std::string_view, size_t>;
  std::map<Key, size_t> byKey;
  for (const Module* module : modules) {
    std::map<std::pair<std::string_view, std::string_view>, size_t> seen;
    const auto add = [&](std::string_view owner, std::string_view name, const Variable* variable) -> Placement& {
      const auto [entry, isNew] = byKey.try_emplace({owner, name, seen[{owner, name}]++}, placements_.size());
      if (isNew) placements_.push_back({.name = variable->name});
      indices_[variable] = entry->second;
      Placement& placement = placements_[entry->second];
      placement.size = std::max(placement.size, variable->size == 0 ? kUnknownLength : variable->size);
      placement.alignment = std::max<uint64_t>(placement.alignment, variable->alignment);
      placement.declarations.emplace_back(module, variable);
      return placement;
    };
    for (const Variable* variable : module->globals) add({}, variable->name, variable);
    for (const Function& function : module->functions) {
      if (!function.hasBody()) continue;
      for (const auto* list : {&function.parameters, &function.results}) {
        for (const Variable* variable : *list) add(function.name, {}, variable).isCallParameter = !function.isKernel;
      }
      for (const Variable* variable : function.variables) {
        add(function.name, variable->name, variable).isCallParameter = variable->space == Space::Param;
      }
    }
  }

  begin_ = end_ = kFirstAddress;
  for (Placement& placement : placements_) {
    end_ += slack / placements_.size();
    const uint64_t unit = std::max(kPageBytes, 2 * placement.alignment);
    placement.address = (((end_ / unit) + 1) * unit) + placement.alignment;
    end_ = placement.address + placement.size + kPageBytes;
  }
}

const Layout::Placement* Layout::near(uint64_t address) const {
  if (address < begin_ || address >= end_) return nullptr;
  const auto after = std::ranges::upper_bound(placements_, address, {}, &Placement::address);
  return after == placements_.begin() ? &*after : &*(after - 1);
}

}  // namespace ptxopt::ir
