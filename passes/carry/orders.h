// Finds the comparison that a piece of logic spells, whatever its shape.
#pragma once

#include <map>

#include "passes/carry/arithmetic.h"

namespace ptxopt::passes::carry {

// Word i of `left` is compared with word i of `right`.
struct Sides {
  Number left;
  Number right;
};

class Orders {
 public:
  Orders(Algebra& algebra, Arithmetic& arithmetic) : algebra_(algebra), arithmetic_(arithmetic) {}

  // left < right + tie, which is a borrow.
  Bit less(const Sides& sides, Bit tie = kFalse);
  void noteEquality(Bit bit, Sides sides);
  // Notes that `both` is a & b, which matters if those are equalities.
  void noteConjunction(Bit both, Bit a, Bit b);

  // Two bits whose `or` is a | b, but with fewer comparisons. The second is false if the first is all of it.
  std::optional<std::pair<Bit, Bit>> simplifyEither(Bit a, Bit b);

 private:
  class Table;
  using Compared = boost::container::small_vector<const Sides*, 8>;

  void collectCompared(Bit bit, Compared& all, unsigned depth) const;
  [[nodiscard]] bool isWorthTabulating(const Sides& sides, const Compared& all) const;
  [[nodiscard]] bool isEqualityOf(Bit bit, const Sides& sides) const;
  std::optional<std::pair<Bit, Bit>> simplifyEither(Bit a, Bit b, const Sides& sides);

  Algebra& algebra_;
  Arithmetic& arithmetic_;
  std::map<Bit, Sides> orders_;      // The bit is left < right.
  std::map<Bit, Sides> equalities_;  // The bit is left == right.
};

}  // namespace ptxopt::passes::carry
