// A look over the whole code, with which the lifter chooses between forms that are equally right.
#pragma once

#include <map>
#include <optional>

#include "passes/carry/code.h"

namespace ptxopt::passes::carry {

struct Hints {
  // The code computes the high half of (base * first) * second.
  struct Factors {
    uint64_t first;
    uint64_t second;
  };

  // A register is base * factor, cut to its width.
  struct Multiple {
    ir::RegisterId base;
    uint64_t factor;
  };

  // Hints that suggest nothing.
  static Hints none(const Code& code);
  static Hints of(const Code& code);

  // If the multiple is the low half of a product whose high half the code computes: that product's base and factors.
  using LowHalf = std::pair<ir::RegisterId, Factors>;
  [[nodiscard]] std::optional<LowHalf> lowHalf(Multiple multiple, unsigned width) const;

  std::multimap<ir::RegisterId, Factors> factors;  // By their base.
  std::map<ir::RegisterId, Multiple> multiples;
  std::vector<uint32_t> selectCounts;  // For each predicate, of selects between two registers.
};

}  // namespace ptxopt::passes::carry
