// Lifts code on tiny words, and checks each word and range that the lifter gives on every input.
#pragma once

#include <string>

#include "passes/carry/lifter.h"

namespace ptxopt::tests {

namespace carry = passes::carry;

// What a register of that width holds when a word has `wordBits` bits in place of 32.
constexpr unsigned tinyWidth(unsigned width, unsigned wordBits) { return width == 1 ? 1 : width * wordBits / 32; }

struct TinyProgram {
  // The registers that it reads and does not write.
  [[nodiscard]] std::vector<ir::RegisterId> inputs() const;
  [[nodiscard]] std::string text() const;

  unsigned wordBits = 0;
  carry::Code code;
};

// The program and an input on which the lifter is wrong about it, or an empty string. Throws for an instruction that
// TinyMachine lacks.
std::string lifterMistake(const TinyProgram& program, carry::Reading reading, bool expandsOnes = false);

}  // namespace ptxopt::tests
