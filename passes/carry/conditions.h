// Comparisons and logic on bits. A bit stays linear wherever it can, so that it joins the sum that it is a carry of.
#pragma once

#include <map>

#include "passes/carry/arithmetic.h"

namespace ptxopt::passes::carry {

class Conditions {
 public:
  Conditions(Algebra& algebra, Arithmetic& arithmetic) : algebra_(algebra), arithmetic_(arithmetic) {}

  Bit less(const Number& a, const Number& b);
  Bit equal(const Number& a, const Number& b);
  Bit either(Bit a, Bit b);
  Bit both(Bit a, Bit b) { return !either(!a, !b); }
  Bit differ(Bit a, Bit b);
  Bit choose(Bit condition, Bit ifTrue, Bit ifFalse);

 private:
  // Word i of `left` is compared with word i of `right`.
  struct Sides {
    Number left;
    Number right;
  };

  Range rangeOf(const Sum& sum);
  std::optional<Bit> extendZeroTest(const Number& words);
  Bit equalWords(Word a, Word b);
  [[nodiscard]] bool isBitwise(Word word) const;
  bool collectDifferences(Word word, Sides& sides, unsigned depth) const;
  std::optional<Sides> strictOrder(Bit less, Bit equality);
  std::optional<Bit> breakTie(Bit less, Bit equality, Bit tie);
  std::optional<Bit> chooseStrictness(Bit condition, Bit weak, Bit strict);
  [[nodiscard]] boost::container::small_vector<std::pair<Bit, Bit>, 2> conjunctsOf(Bit bit) const;
  std::optional<Bit> asComparison(Bit a, Bit b);

  Algebra& algebra_;
  Arithmetic& arithmetic_;
  std::map<Bit, Sides> orders_;  // The bit is left < right.
  std::map<Number, Bit> zeroTests_;
  std::map<Bit, Sides> equalities_;  // The bit is left == right.
};

}  // namespace ptxopt::passes::carry
