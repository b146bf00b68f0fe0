// Seeded choices that are the same with every standard library.
#pragma once

#include <initializer_list>
#include <iterator>

#include "ir/hash.h"

namespace ptxopt::equivalence {

class Random {
 public:
  explicit Random(uint64_t seed) : seed_(seed) {}

  uint64_t bits() { return ir::mix(seed_, ++count_); }
  uint64_t below(uint64_t limit) { return bits() % limit; }
  uint64_t between(uint64_t least, uint64_t most) { return least + below(most - least + 1); }
  bool oneIn(uint64_t count) { return below(count) == 0; }

  template <typename Range>
  auto pick(const Range& choices) {
    return *std::next(std::begin(choices), static_cast<std::ptrdiff_t>(below(std::size(choices))));
  }
  template <typename Choice>
  Choice pick(std::initializer_list<Choice> choices) {
    return pick<std::initializer_list<Choice>>(choices);
  }

 private:
  uint64_t seed_;
  uint64_t count_ = 0;
};

}  // namespace ptxopt::equivalence
