// Random programs through random pipelines, and what to do with one that fails.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "driver/optimize.h"

namespace ptxopt::tests {

struct Trial {
  // The comment lines that make `ptx` a case file with these options.
  [[nodiscard]] std::string directives() const;

  std::string ptx;
  driver::Options options;
  bool hasDefaultPasses = true;
  bool assembles = false;  // Whether to run ptxas too.
};

struct Outcome {
  std::string problem;    // Empty if all is well. Its first word names the kind of failure.
  bool compared = false;  // The program was rewritten and is defined on some input, so it was put to the test.
  driver::Counts counts;
};

class Campaign {
 public:
  Campaign();

  // A generated program, a mutant of one, or a mutant of a case, a trap or an idiom.
  [[nodiscard]] Trial trial(uint64_t seed) const;

 private:
  std::vector<Trial> originals_;
};

Outcome run(const Trial& trial);

// Deletes lines for as long as `stillFails` holds.
std::string shrink(const std::string& ptx, const std::function<bool(const std::string&)>& stillFails);
// The smallest program found with the same kind of failure.
Trial shrink(Trial trial);

}  // namespace ptxopt::tests
