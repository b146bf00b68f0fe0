// Linear forms over the algebra's atoms, and ranges of integers.
#pragma once

#include <algorithm>
#include <boost/container/small_vector.hpp>
#include <cstdint>

namespace ptxopt::passes::carry {

__extension__ using Integer = __int128;

struct Range {
  [[nodiscard]] bool isConstant() const { return min == max; }
  [[nodiscard]] bool isTwoValued() const { return min + 1 == max; }
  [[nodiscard]] Range times(Integer factor) const {
    return factor < 0 ? Range{max * factor, min * factor} : Range{min * factor, max * factor};
  }
  [[nodiscard]] Range shiftedRight(unsigned bits) const { return {min >> bits, max >> bits}; }
  Range operator+(const Range& other) const { return {min + other.min, max + other.max}; }
  Range operator&(const Range& other) const { return {std::max(min, other.min), std::min(max, other.max)}; }

  Integer min = 0;
  Integer max = 0;
};

// Carries have the top bit set, so that they sort after all other atoms.
using AtomId = uint32_t;
constexpr AtomId kCarryAtom = AtomId{1} << 31;
constexpr bool isCarry(AtomId atom) { return atom >= kCarryAtom; }

struct Term {
  bool operator==(const Term&) const = default;

  AtomId atom;
  int32_t coefficient;
};

// constant + the sum of coefficient * atom.
struct Form {
  static Form of(AtomId atom) { return {.terms = {{.atom = atom, .coefficient = 1}}}; }

  [[nodiscard]] bool isConstant() const { return terms.empty(); }
  // The newest carry, or else the newest atom.
  [[nodiscard]] const Term& lead() const { return terms.back(); }
  void add(const Form& other, int32_t factor = 1);
  void negate();
  bool operator==(const Form&) const = default;

  boost::container::small_vector<Term, 4> terms;  // Sorted by atom, with no zeros.
  int64_t constant = 0;
};

struct FormHash {
  size_t operator()(const Form& form) const;
};

}  // namespace ptxopt::passes::carry
