// Brings a netlist to the shape that chains of instructions can add up.
#pragma once

#include "passes/carry/netlist.h"

namespace ptxopt::passes::carry {

// Afterwards every node is used, every coefficient is positive, a column's constant is one word, and a carry goes to
// one column, `next`, with coefficient 1. With `usesMasks`, a bit that is subtracted becomes a word of all ones.
Netlist shaped(Netlist netlist, bool usesMasks);

}  // namespace ptxopt::passes::carry
