// Runs a small kernel on memory whose contents are unknowns, and compares two such runs with Z3.
#pragma once

#include <set>
#include <string>

#include "tests/proofs/solver.h"

namespace ptxopt::tests {

// Mnemonics, each with its number of sources.
using Instructions = std::set<std::pair<std::string, size_t>>;

struct Proof {
  Answer answer = Answer::Unknown;
  Instructions instructions;  // Those whose formulas it rests on.
};

// Whether the modules' first kernels leave the same memory behind, for all contents of it. Their parameters point to
// separate objects, and their addresses and branches must not depend on the contents.
Proof proveEqual(const std::string& before, const std::string& after, bool relaxedNans, unsigned effort);

}  // namespace ptxopt::tests
