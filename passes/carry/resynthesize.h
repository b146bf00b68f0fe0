// Finds cheaper code for the same words, and proves that they are the same.
#pragma once

#include "ir/cost.h"
#include "ir/known_bits.h"
#include "passes/carry/lower.h"

namespace ptxopt::passes::carry {

struct Problem {
  struct Input {
    ir::RegisterId reg;
    ir::Known known;
    ir::Position release;
  };

  const Code& code;
  std::vector<Input> inputs;
  std::vector<ir::RegisterId> outputs;
  std::vector<OutputPlace> places;  // Of the outputs, in order of deadline.
  ir::MnemonicTable& mnemonics;
  const ir::Target& target;
  unsigned arch;
  unsigned runnerUp;
};

struct Solution {
  enum class Status : uint8_t { Proved, NoGain, Unproved, TooLarge };

  Status status = Status::NoGain;
  size_t liftedStatements = 0;  // Before the sums grew too large.
  Lowered lowered;
  ir::Cost before;
  ir::Cost after;
};

Solution resynthesize(const Problem& problem);

}  // namespace ptxopt::passes::carry
