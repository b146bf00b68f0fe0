#include "driver/heap.h"

#include <malloc.h>
#include <sys/mman.h>

#include <climits>
#include <memory>

#include "driver/files.h"
#include "grammar/reader.h"

namespace ptxopt::driver {
namespace {

// On any but a small module, a quarter of the time would go to page faults. So the heap is grown in one step, is never
// given back, and is marked for huge pages.
void prepareHeap(size_t inputBytes) {
  constexpr size_t kWorthwhileBytes = 32'768;
  constexpr size_t kHeapPerInputByte = 7;
  constexpr size_t kHugePage = size_t{2} << 20;
  if (inputBytes < kWorthwhileBytes) return;
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, INT_MAX);
  size_t size = (inputBytes * kHeapPerInputByte) + (4 * kHugePage);
  char* const block = static_cast<char*>(std::malloc(size));
  if (block == nullptr) return;
  void* start = block + 1;
  --size;
  std::align(kHugePage, kHugePage, start, size);
  madvise(start, size, MADV_HUGEPAGE);
  // What lies before the first huge page stays allocated and untouched, so that the next allocations skip it.
  static std::unique_ptr<void, void (*)(void*)> padding(nullptr, std::free);
  padding.reset(std::realloc(block, static_cast<size_t>(static_cast<char*>(start) - block)));
}

}  // namespace

std::string readInput(const std::filesystem::path& path) {
  std::error_code hasNoSize;
  const size_t size = std::filesystem::file_size(path, hasNoSize);
  if (!hasNoSize) {
    grammar::checkSize(size);
    prepareHeap(size);
  }
  std::string text = readFile(path, grammar::kMaxInputBytes);
  grammar::checkSize(text.size());
  if (hasNoSize) prepareHeap(text.size());
  return text;
}

}  // namespace ptxopt::driver
