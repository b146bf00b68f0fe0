// Turns a shaped netlist into code.
#pragma once

#include <map>
#include <span>

#include "passes/carry/emitter.h"
#include "passes/carry/netlist.h"

namespace ptxopt::passes::carry {

// Where the word of an input node is, and from which position on.
struct InputPlace {
  ir::RegisterId reg;
  unsigned word;
  ir::Position release;
};

// A register to fill before a position. It takes the netlist's next output, or its next two if it has 64 bits.
struct OutputPlace {
  unsigned width;
  ir::Position deadline;
};

struct Lowered {
  Code code;
  std::vector<ir::Position> positions;  // Of each statement: the deadline before which it goes.
  std::vector<ir::RegisterId> outputs;
};

// What the new code has to fit into.
struct Frame {
  const std::vector<uint8_t>& widths;  // Of the registers so far.
  const std::map<ColumnId, InputPlace>& inputs;
  std::span<const OutputPlace> outputs;  // In order of deadline.
  ir::MnemonicTable& mnemonics;
  const ir::Target& target;
};

enum class Order : uint8_t {
  ProductsFirst,   // All of a sum's products, then one chain of additions.
  ColumnByColumn,  // The carries of low columns then enter the chains of products above them.
};

// No carry is in the flag from one deadline to the next.
Lowered lower(const Netlist& netlist, const Frame& frame, Order order);

}  // namespace ptxopt::passes::carry
