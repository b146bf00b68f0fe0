// Finds the accesses that together fill an aligned chunk of memory, and can be brought to one place.
#pragma once

#include <vector>

#include "ir/alignment.h"

namespace ptxopt::passes {

constexpr unsigned kVectorSize = 16;

// All loads or all stores, in the order of the program, that differ only in offset and width. They point into one
// array, which also holds the accesses between them.
using AccessGroup = std::vector<const ir::Access*>;

struct Chunk {
  int64_t begin;
  unsigned size;
  AccessGroup members;
};

// `residue` is that of the group's address with offset 0. Loads move up to the first of their chunk, and stores down
// to the last. Given `alignment`, none crosses an access that may overlap it; without, nothing is in their way.
std::vector<Chunk> findChunks(const AccessGroup& group, ir::Residue residue, ir::Alignment* alignment);

size_t accessesSaved(const std::vector<Chunk>& chunks);

}  // namespace ptxopt::passes
