#include "passes/memory/chunks.h"

#include <algorithm>
#include <map>

namespace ptxopt::passes {
namespace {

using ir::Access;

// An access crosses at most this many others, which keeps the search linear.
constexpr ptrdiff_t kFarthestMove = 256;

// Appends the largest chunks within an aligned range that several of the accesses fill.
void appendFilledChunks(const AccessGroup& accesses, int64_t begin, unsigned size, std::vector<Chunk>& chunks) {
  Chunk chunk{.begin = begin, .size = size};
  uint64_t filledBytes = 0;
  for (const Access* access : accesses) {
    const int64_t offset = access->begin() - begin;
    if (offset < 0 || access->end() > begin + size || offset % access->size != 0) continue;
    if (access->size == size) return;
    chunk.members.push_back(access);
    filledBytes |= ir::lowMask(access->size) << offset;
  }
  if (chunk.members.size() < 2) return;
  if (filledBytes == ir::lowMask(size)) return chunks.push_back(std::move(chunk));
  appendFilledChunks(chunk.members, begin, size / 2, chunks);
  appendFilledChunks(chunk.members, begin + (size / 2), size / 2, chunks);
}

bool canJoin(const AccessGroup& run, const Access* next, ir::Alignment& alignment, unsigned modulus) {
  const auto conflict = [&](const Access& a, const Access& b) {
    return a.mayOverlap(b) && !alignment.separates(a, b, modulus);
  };
  if (next - run.front() > kFarthestMove) return false;
  if (!next->isStore) {
    return std::none_of(run.front(), next,
                        [&](const Access& other) { return other.isStore && conflict(other, *next); });
  }
  return std::none_of(run.back() + 1, next + 1, [&](const Access& other) {
    return std::ranges::any_of(run, [&](const Access* store) { return conflict(*store, other); });
  });
}

}  // namespace

std::vector<Chunk> findChunks(const AccessGroup& group, ir::Residue residue, ir::Alignment* alignment) {
  std::vector<Chunk> chunks;
  if (residue.modulus == 1) return chunks;
  std::map<int64_t, AccessGroup> runs;  // For each aligned range, the accesses that can be brought together so far.
  for (const Access* access : group) {
    const int64_t begin = access->begin() - ((access->begin() + residue.remainder) & (residue.modulus - 1));
    AccessGroup& run = runs[begin];
    if (!run.empty() && alignment != nullptr && !canJoin(run, access, *alignment, residue.modulus)) {
      appendFilledChunks(run, begin, residue.modulus, chunks);
      run.clear();
    }
    run.push_back(access);
  }
  for (const auto& [begin, run] : runs) appendFilledChunks(run, begin, residue.modulus, chunks);
  return chunks;
}

size_t accessesSaved(const std::vector<Chunk>& chunks) {
  size_t saved = 0;
  for (const Chunk& chunk : chunks) saved += chunk.members.size() - 1;
  return saved;
}

}  // namespace ptxopt::passes
