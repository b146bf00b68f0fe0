// Bits that a value always has, and the largest unsigned number that it can be.
#pragma once

#include <bit>
#include <vector>

#include "ir/values.h"

namespace ptxopt::ir {

// Bits above the value's width count as known zeros.
struct Known {
  static Known anything(unsigned width) { return {.zeros = ~lowMask(width), .max = lowMask(width)}; }
  static Known exactly(uint64_t bits) { return {.zeros = ~bits, .ones = bits, .max = bits}; }

  [[nodiscard]] bool isConstant() const { return (zeros | ones) == ~uint64_t{0}; }
  [[nodiscard]] unsigned trailingZeros() const { return static_cast<unsigned>(std::countr_one(zeros)); }
  bool operator==(const Known&) const = default;

  uint64_t zeros = 0;
  uint64_t ones = 0;
  uint64_t max = ~uint64_t{0};
};

// The largest number that reading the symbol can give.
uint64_t largestOf(const Symbol& symbol);

// Most values are never asked about, so each is worked out on demand. The order of the questions changes no answer.
class KnownBits {
 public:
  KnownBits(const Function& function, const Values& values);

  [[nodiscard]] const Known& operator[](ValueId id) const {
    if (visits_[id] == kUnvisited) solve(id);
    return known_[id];
  }
  // Of a register or immediate that the statement reads, cut to the type at which it is read.
  [[nodiscard]] Known operand(Position position, size_t index) const;

 private:
  static constexpr uint32_t kUnvisited = 0;
  static constexpr uint32_t kSolved = kNone;

  void solve(ValueId root) const;
  void solveCycle(std::span<ValueId> members) const;
  void forEachDependency(ValueId id, const auto& visit) const;
  [[nodiscard]] Known compute(ValueId id) const;
  [[nodiscard]] Known result(const Value& value) const;
  [[nodiscard]] Known extreme(Position position) const;
  [[nodiscard]] Known moved(const Value& value) const;
  [[nodiscard]] Known arithmetic(Position position) const;

  const Function& function_;
  const Values& values_;
  mutable std::vector<Known> known_;
  mutable std::vector<uint32_t> visits_;  // While a value is being solved: its place in the search, from 1.
};

}  // namespace ptxopt::ir
