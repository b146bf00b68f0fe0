// Brings a netlist to the shape that chains of instructions can add up.
#pragma once

#include "passes/carry/netlist.h"

namespace ptxopt::passes::carry {

struct Shaping {
  bool usesMasks = false;          // A bit that is subtracted becomes a word of all ones.
  bool subtractsProducts = false;  // Rather than add them to the complement of a sum.
};

// Afterwards every node is used, every coefficient is positive, a column's constant is one word, and a carry goes to
// one column, `next`, with coefficient 1.
Netlist shaped(Netlist netlist, Shaping shaping);

}  // namespace ptxopt::passes::carry
