// Decides whether the functions of one module can stand in for those of another.
#pragma once

#include <string>
#include <vector>

#include "ir/module.h"

namespace ptxopt::equivalence {

struct CheckOptions {
  unsigned inputs = 1000;        // For each function.
  uint64_t stepLimit = 200'000;  // An input on which A runs more instructions does not count.
  uint64_t seed = 0;
  unsigned assumedAlignment = 0;
  bool relaxedNans = false;
  bool prove = true;  // Without it, every function is tested.
};

struct Verdict {
  enum class Kind : uint8_t { Proved, Tested, Differs, Unknown };

  [[nodiscard]] bool holds() const { return kind <= Kind::Tested; }
  // One line, followed by the input if there is one.
  [[nodiscard]] std::string text() const;

  std::string function;
  Kind kind = Kind::Unknown;
  unsigned inputs = 0;  // On which A is defined and B did the same.
  std::string detail;   // The first difference, or why nothing is known.
  std::string input;    // On which the two were seen to part, even if the verdict is Unknown.
};

// A verdict for each function that has a body in either. Inputs on which `a` is undefined do not count.
std::vector<Verdict> check(const ir::Module& a, const ir::Module& b, const CheckOptions& options = {});

}  // namespace ptxopt::equivalence
