// What each pure instruction computes, to the bit.
#pragma once

#include <optional>
#include <span>

#include "ir/mnemonic.h"

namespace ptxopt::ir {

struct Evaluation {
  uint64_t value = 0;   // Zero-extended from the type of the first operand.
  bool second = false;  // The q of `setp p|q`.
  // What a .cc form writes. After a subtraction it means "no borrow", as in the code that ptxas generates.
  bool carry = false;
};

// `sources` are the operands from slot 1 on, with any `!` applied; bits above an operand's type are ignored.
// Gives nothing for an approximate instruction, for cvta, and for one that is not pure. Where PTX leaves a result to
// the machine (a zero divisor, the bits of a NaN), this is the one that GPUs are reported to give.
std::optional<Evaluation> evaluate(const Mnemonic& mnemonic, std::span<const uint64_t> sources, bool carry = false);

}  // namespace ptxopt::ir
