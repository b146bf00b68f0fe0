// Runs a small kernel on memory whose contents are unknowns, and compares two such runs with Z3.
#pragma once

#include <cstdint>
#include <set>
#include <string>

namespace ptxopt::tests {

struct Proof {
  enum class Verdict : uint8_t { Proved, Refuted, Unknown };

  Verdict verdict = Verdict::Unknown;
  std::set<std::string> mnemonics;  // Those whose formulas it rests on.
};

// Whether the modules' first kernels leave the same memory behind, for all contents of it. Their parameters point to
// separate objects, and their addresses and branches must not depend on the contents. The solver gives up after
// `effort` of its own steps, so that the verdict is the same on any machine.
Proof proveEqual(const std::string& before, const std::string& after, bool relaxedNans, unsigned effort);

}  // namespace ptxopt::tests
