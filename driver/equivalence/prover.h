// Proves that functions do the same on all inputs. It never says that they do not.
#pragma once

#include <set>
#include <span>

#include "ir/layout.h"

namespace ptxopt::equivalence {

// Two functions of one name and signature.
struct Pair {
  const ir::Function* a;
  const ir::Function* b;
};

// The names of the pairs that are proved, together with all that they call.
std::set<std::string_view> prove(const ir::Module& a, const ir::Module& b, const ir::Layout& layout,
                                 std::span<const Pair> pairs);

}  // namespace ptxopt::equivalence
