// Checks the rules that passes have to keep.
#pragma once

#include <set>
#include <string>

#include "ir/module.h"

namespace ptxopt::ir {

// Whether it writes a register twice, as in `mov.b32 {h, h}, r`. ptxas takes that: the last element of a vector wins,
// and the first of `p|p`.
bool repeatsDestination(const Statement& statement);

class Verifier {
 public:
  // Made before the first pass runs. What is wrong with the input is for ptxas to judge, and no pass's fault.
  Verifier(const Module& module, const Function& function);

  // Describes the first fault in what passes made of the function; empty if there is none.
  [[nodiscard]] std::string findFault() const;

 private:
  [[nodiscard]] std::string structureFault() const;

  const Module& module_;
  const Function& function_;
  std::set<uint32_t> faultyInInput_;  // Where those instructions begin in the source.
};

}  // namespace ptxopt::ir
