// Sums, differences and products of numbers of several words.
#pragma once

#include "passes/carry/algebra.h"

namespace ptxopt::passes::carry {

// The least significant word comes first.
using Number = boost::container::small_vector<Word, 4>;

class Arithmetic {
 public:
  // With `expandsOnes`, x * (B - 1) is B * x - x and not a product.
  Arithmetic(Algebra& algebra, bool expandsOnes) : algebra_(algebra), expandsOnes_(expandsOnes) {}

  Number constant(uint64_t value, size_t words);
  [[nodiscard]] std::optional<uint64_t> constantOf(const Number& number) const;

  // a + factor * b + carry. The carry goes in and comes out, and is 0 or -1 in a subtraction.
  Number add(const Number& a, int32_t factor, const Number& b, Sum& carry);
  Number add(const Number& a, int32_t factor, const Number& b);
  // The low `words` words of a * b.
  Number multiply(const Number& a, const Number& b, size_t words);
  // a < b + borrow
  Bit isLess(const Number& a, const Number& b, Bit borrow = kFalse);

 private:
  Algebra& algebra_;
  bool expandsOnes_;
};

}  // namespace ptxopt::passes::carry
