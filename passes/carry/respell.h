// Last touches to lowered code. The proof comes after them.
#pragma once

#include "passes/carry/lower.h"

namespace ptxopt::passes::carry {

// Drops what no output needs, and avoids a shape that ptxas gets wrong.
void tidy(Lowered& lowered, ir::MnemonicTable& mnemonics);

// Whether a 64-bit link of a chain is cheaper than two words.
bool addsInPairs(unsigned arch);

// Joins two 32-bit links of a chain, or two selects, into one 64-bit instruction.
Lowered inPairs(const Lowered& lowered, ir::MnemonicTable& mnemonics);

}  // namespace ptxopt::passes::carry
