#include "driver/heap.h"

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <climits>
#include <memory>

#include "driver/files.h"
#include "grammar/reader.h"

namespace ptxopt::driver {
namespace {

// On a large module, a quarter of the time would go to page faults. So the heap is grown in one step, is never given
// back, and is marked for huge pages.
void prepareHeap(size_t inputBytes) {
  constexpr size_t kWorthwhileBytes = size_t{1} << 20;
  constexpr size_t kHeapPerInputByte = 7;
  if (inputBytes < kWorthwhileBytes) return;
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, INT_MAX);
  size_t size = inputBytes * kHeapPerInputByte;
  const std::unique_ptr<void, void (*)(void*)> block(std::malloc(size), std::free);
  void* start = block.get();
  const auto page = static_cast<size_t>(getpagesize());
  if (start != nullptr && std::align(page, page, start, size) != nullptr) madvise(start, size, MADV_HUGEPAGE);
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
