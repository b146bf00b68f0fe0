// Copies a region out of its function as code of its own, and says where it has to go back.
#pragma once

#include <span>

#include "ir/analyses.h"
#include "passes/carry/code.h"

namespace ptxopt::passes::carry {

struct Extract {
  struct Input {
    ir::ValueId value;
    ir::RegisterId reg;  // In the code.
    ir::Position firstUse;
  };
  struct Output {
    ir::ValueId value;
    ir::RegisterId reg;
    ir::Position deadline;  // Of its first reader outside the region, or else the end of the block.
  };

  Code code;
  std::vector<size_t> members;  // For each statement, its index in the region. A guarded one became two.
  std::vector<Input> inputs;
  std::vector<Output> outputs;
};

// Code has no guards:  @p op d, ...  =>  op t, ...;  selp d, t, d, p
struct Selection {
  // The selp.
  [[nodiscard]] ir::Statement statement(const Code& code, ir::MnemonicTable& mnemonics) const;

  ir::Operand result;
  ir::Operand computed;
  ir::Operand previous;
  ir::Operand guard;
  bool isNegated = false;
};

// The instructions have to be liftable, in order and in one block.
Extract extract(std::span<const ir::Position> region, const ir::Function& function, ir::Analyses& analyses,
                ir::MnemonicTable& mnemonics);

}  // namespace ptxopt::passes::carry
