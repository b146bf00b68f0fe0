// Comparisons and logic on bits. A bit stays linear wherever it can, so that it joins the sum that it is a carry of.
#pragma once

#include <map>

#include "passes/carry/orders.h"

namespace ptxopt::passes::carry {

class Conditions {
 public:
  Conditions(Algebra& algebra, Arithmetic& arithmetic)
      : algebra_(algebra), arithmetic_(arithmetic), orders_(algebra, arithmetic) {}

  Bit less(const Number& a, const Number& b) { return orders_.less({.left = a, .right = b}); }
  Bit equal(const Number& a, const Number& b);
  Bit either(Bit a, Bit b);
  Bit both(Bit a, Bit b) { return !either(!a, !b); }
  Bit differ(Bit a, Bit b);
  Bit choose(Bit condition, Bit ifTrue, Bit ifFalse);

 private:
  Range rangeOf(const Sum& sum);
  std::optional<Bit> extendZeroTest(const Number& words);
  Bit equalWords(Word a, Word b);
  [[nodiscard]] bool isBitwise(Word word) const;
  bool collectDifferences(Word word, Sides& sides, unsigned depth) const;
  [[nodiscard]] std::optional<Bit> absorbed(Bit a, Bit b) const;
  Bit eitherAsLogic(Bit a, Bit b);

  Algebra& algebra_;
  Arithmetic& arithmetic_;
  Orders orders_;
  std::map<Number, Bit> zeroTests_;
};

}  // namespace ptxopt::passes::carry
