#include "passes/carry/arithmetic.h"

#include <ranges>

namespace ptxopt::passes::carry {

namespace {

// Without the zeros at the top.
size_t lengthOf(const Number& number) {
  size_t length = number.size();
  while (length > 0 && number[length - 1] == Word{}) --length;
  return length;
}

}  // namespace

Number Arithmetic::constant(uint64_t value, size_t words) {
  Number number;
  for (; number.size() < words; value >>= algebra_.wordBits()) number.push_back(algebra_.constant(value));
  return number;
}

std::optional<uint64_t> Arithmetic::constantOf(const Number& number) const {
  uint64_t value = 0;
  for (const Word word : number | std::views::reverse) {
    const auto part = algebra_.constantOf(word);
    if (!part) return std::nullopt;
    value = (value << algebra_.wordBits()) | *part;
  }
  return value;
}

Number Arithmetic::add(const Number& a, int32_t factor, const Number& b, Sum& carry) {
  Number result(a.size());
  for (size_t index = 0; index < a.size(); ++index) {
    Sum column = algebra_.valueOf(a[index]);
    if (b[index] != Word{}) column.add(algebra_.valueOf(b[index]), factor);
    column.add(carry);
    std::tie(result[index], carry) = algebra_.split(std::move(column));
  }
  return result;
}

Number Arithmetic::add(const Number& a, int32_t factor, const Number& b) {
  Sum carry;
  return add(a, factor, b, carry);
}

Number Arithmetic::multiply(const Number& a, const Number& b, size_t words) {
  boost::container::small_vector<Sum, 5> columns(words + 1);
  const auto isOnes = [&](Word word) { return expandsOnes_ && algebra_.constantOf(word) == algebra_.allOnes(); };
  for (size_t i = 0; i < a.size(); ++i) {
    for (size_t j = 0; j < b.size() && i + j < words; ++j) {
      if (isOnes(a[i]) || isOnes(b[j])) {
        const Sum other = algebra_.valueOf(isOnes(a[i]) ? b[j] : a[i]);
        columns[i + j].add(other, -1);
        columns[i + j + 1].add(other);
      } else if (a[i] != Word{} && b[j] != Word{}) {
        columns[i + j].add(algebra_.product(a[i], b[j]));
      }
    }
  }
  const size_t length = lengthOf(a) + lengthOf(b);
  Number result;
  for (size_t index = 0; index < words; ++index) {
    // The whole product fits, whatever intervals make of its top column.
    if (index + 1 >= length) {
      columns[index].range = columns[index].range & Range{0, algebra_.allOnes()};
    }
    auto [digit, carry] = algebra_.split(std::move(columns[index]));
    result.push_back(digit);
    columns[index + 1].add(carry);
  }
  return result;
}

Bit Arithmetic::isLess(const Number& a, const Number& b, Bit borrow) {
  Sum carry = Sum().add(algebra_.valueOf(borrow), -1);
  add(a, -1, b, carry);
  return algebra_.bitOf(Sum().add(carry, -1));
}

}  // namespace ptxopt::passes::carry
