// Finds an enumerator by its spelling in PTX.
#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <string_view>

namespace ptxopt::ir {

// `names` lists the spellings in the order of the enumerators.
template <typename Enum>
std::optional<Enum> enumeratorNamed(std::span<const std::string_view> names, std::string_view name) {
  const auto found = std::ranges::find(names, name);
  if (name.empty() || found == names.end()) return std::nullopt;
  return static_cast<Enum>(found - names.begin());
}

}  // namespace ptxopt::ir
