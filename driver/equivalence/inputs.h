// Invents a function's arguments, its place in the grid, and all the memory that it reads.
#pragma once

#include <set>

#include "driver/equivalence/patterns.h"
#include "ir/interpreter.h"

namespace ptxopt::equivalence {

Hints hintsFrom(const ir::Function& function);

// Launches refer to this object.
class Inputs {
 public:
  // Pointers are aligned to `assumedAlignment` or to what they declare, and sometimes to no more.
  Inputs(const ir::Module& module, const ir::Function& function, unsigned assumedAlignment = 0);

  // Without `largeIntegers`, integer arguments are small enough to count a loop's trips.
  [[nodiscard]] ir::Launch make(uint64_t seed, bool largeIntegers) const;

 private:
  struct Choices;

  void findPointers();
  [[nodiscard]] uint64_t pointer(Choices& choices, unsigned declaredAlignment) const;
  [[nodiscard]] ir::Bytes argument(Choices& choices, size_t index, ir::Type type, uint64_t size) const;

  const ir::Function& function_;
  size_t pointerSize_;
  unsigned assumedAlignment_;
  Hints hints_;
  std::set<std::pair<size_t, uint64_t>> pointers_;  // An argument's index, and an offset in it.
};

}  // namespace ptxopt::equivalence
