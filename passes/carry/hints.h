// A look over the whole code, with which the lifter chooses between forms that are equally right.
#pragma once

#include <map>

#include "passes/carry/code.h"

namespace ptxopt::passes::carry {

struct Hints {
  // The code computes the high half of (base * first) * second.
  struct Factors {
    uint64_t first;
    uint64_t second;
  };

  // Hints that suggest nothing.
  static Hints none(const Code& code);
  static Hints of(const Code& code);

  std::multimap<ir::RegisterId, Factors> factors;  // By their base.
  std::vector<uint32_t> selectCounts;              // For each predicate, of selects between two registers.
};

}  // namespace ptxopt::passes::carry
