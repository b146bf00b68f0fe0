// Recognises the loops that LLVM makes of memcpy and memset.
#pragma once

#include "ir/addresses.h"
#include "passes/pass.h"

namespace ptxopt::passes {

// One block that stores a byte to each of `length` rising addresses, and has no other effect or result.
struct ByteLoop {
  ir::BlockId block;
  ir::Position load;  // Of the byte that is stored; kNone if that is the same on every trip.
  ir::Position store;
  uint64_t length;
  // The addresses on the first trip.
  ir::LinearForm source;
  ir::LinearForm destination;
};

// The block must end in a guarded branch to itself.
std::optional<ByteLoop> matchByteLoop(PassContext& context, ir::Addresses& addresses, ir::BlockId block);

}  // namespace ptxopt::passes
