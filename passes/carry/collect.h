// Turns the algebra's words into a netlist that computes them.
#pragma once

#include <span>
#include <variant>

#include "passes/carry/netlist.h"

namespace ptxopt::passes::carry {

using Wanted = std::variant<Word, Bit>;

// Sums may be built on the digits of other sums that have to be computed anyway, and on those of `reusable`.
Netlist collect(Algebra& algebra, std::span<const Wanted> outputs, std::span<const Word> reusable);

}  // namespace ptxopt::passes::carry
