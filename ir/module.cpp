#include "ir/module.h"

#include <algorithm>
#include <array>

namespace ptxopt::ir {

RegisterId Function::addRegister(Type type) {
  registers.push_back({.type = type});
  return static_cast<RegisterId>(registers.size() - 1);
}

SymbolId Function::addLabel() {
  symbols.push_back({.kind = Symbol::Kind::Label});
  return static_cast<SymbolId>(symbols.size() - 1);
}

Symbol::Kind kindOfUndeclared(std::string_view name) {
  constexpr auto kFixed = std::to_array<std::string_view>(
      {"%tid", "%ntid", "%ctaid", "%nctaid", "%laneid", "%nwarpid", "%nsmid", "%gridid", "%lanemask_eq", "%lanemask_le",
       "%lanemask_lt", "%lanemask_ge", "%lanemask_gt", "%dynamic_smem_size", "%total_smem_size"});
  if (!name.starts_with('%')) return Symbol::Kind::Other;
  const bool fixed = std::ranges::find(kFixed, name.substr(0, name.find('.'))) != kFixed.end();
  return fixed ? Symbol::Kind::Special : Symbol::Kind::Changing;
}

}  // namespace ptxopt::ir
