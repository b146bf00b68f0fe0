// Finds the carries that are spelled as the top bit of a word.
#pragma once

#include "passes/carry/algebra.h"

namespace ptxopt::passes::carry {

// The word's top bit, if it is the sign of a small sum, or a carry made from the signs of a sum and its addends.
std::optional<Bit> linearSignBit(Algebra& algebra, Word word);

}  // namespace ptxopt::passes::carry
