// Recognises the loops that compilers make of memcpy and memset.
#pragma once

#include "ir/addresses.h"
#include "passes/pass.h"

namespace ptxopt::passes {

// One block that stores `size` bytes on each trip, at rising addresses without gaps, and has no other effect or result.
struct ByteLoop {
  // A register that the loop carries, and what each trip adds to it.
  struct Counter {
    ir::RegisterId reg;
    int64_t step;
  };

  [[nodiscard]] bool isFill() const { return load == ir::kNone; }

  ir::BlockId block = 0;
  ir::Position load = ir::kNone;  // Of what is stored, unless that is the same on every trip.
  ir::Position store = ir::kNone;
  unsigned size = 0;
  bool isRolled = false;  // By `.pragma "nounroll"`.
  // The addresses on the first trip.
  ir::LinearForm source;
  ir::LinearForm destination;

  std::vector<Counter> counters;
  // The setp that keeps the loop going while its first source has not reached its second.
  ir::Position exitTest = ir::kNone;
  int64_t testedStep = 0;  // What each trip adds to that first source.
  uint64_t trips = 0;      // 0 if that is known only at run time.
};

// The block must end in a guarded branch to itself.
std::optional<ByteLoop> matchByteLoop(PassContext& context, ir::Addresses& addresses, ir::BlockId block);

}  // namespace ptxopt::passes
