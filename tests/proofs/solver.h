// Puts questions to Z3 in steps that it can manage.
#pragma once

#include <z3++.h>

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "driver/equivalence/random.h"

namespace ptxopt::tests {

enum class Answer : uint8_t { Proved, Refuted, Unknown };

// Gives an unknown word its value in a sample.
void assignWord(z3::model& sample, const z3::expr& unknown, uint64_t bits);

class Solver {
 public:
  // Z3 gives up on a question after `effort` of its own steps, so that the answer is the same on any machine.
  explicit Solver(unsigned effort);

  z3::context& context() { return context_; }
  // The same 32 bits for the same name.
  z3::expr unknownWord(const std::string& name);
  // An earlier term that is proved to equal this one, or else this one. Where two sides compute a value in two ways,
  // what they make of it next is then the same term, and not two adders that Z3 must compare gate by gate.
  z3::expr shared(const z3::expr& term);
  // Whether the claim holds for all values of the unknowns.
  Answer prove(z3::expr claim);

 private:
  z3::context context_;
  unsigned effort_;
  equivalence::Random random_{0};
  std::vector<z3::model> samples_;
  std::map<std::string, std::vector<z3::expr>> termsBySamples_;  // Only those that agree on all are worth a question.
  std::optional<std::pair<z3::expr, z3::expr>> nearMiss_;        // The latest two of those that were not equal.
};

}  // namespace ptxopt::tests
