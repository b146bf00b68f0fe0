#include "tests/gpu/runner.h"

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <limits>

#include "tests/support/records.h"

namespace ptxopt::tests {
namespace {

constexpr size_t kBlockBytes = Gpu::kBlockSize * kRecordBytes;
constexpr uint64_t kBlocksInBatch = 1024;
constexpr unsigned kWaves = 4;  // Of resident blocks in a timed run, so that its tail matters little.
constexpr unsigned kTimings = 5;

ir::Bytes makeRecords(const Job& job, uint64_t firstBlock, unsigned blocks) {
  ir::Bytes bytes;
  bytes.reserve(blocks * kBlockBytes);
  for (uint64_t seed = firstBlock * Gpu::kBlockSize; bytes.size() < blocks * kBlockBytes; ++seed) {
    Record record = makeRecord(seed, job.hints);
    if (job.reducedOperands) reduceOperands(record);
    bytes.insert(bytes.end(), record.begin(), record.end());
  }
  return bytes;
}

// In blocks for each millisecond, at the best of a few runs.
double throughput(const Gpu& gpu, const Job& job, const std::string& image, uint32_t rounds) {
  const Gpu::Kernel kernel = gpu.load(image, job.entry);
  const unsigned blocks = kWaves * gpu.residentBlocks(kernel);
  const Gpu::Buffer in = gpu.allocate(blocks * kBlockBytes);
  const Gpu::Buffer out = gpu.allocate(blocks * kBlockBytes);
  gpu.upload(in, makeRecords(job, 0, blocks));
  float best = std::numeric_limits<float>::infinity();
  for (unsigned run = 0; run < kTimings; ++run) best = std::min(best, gpu.launch(kernel, blocks, out, in, rounds));
  return blocks / static_cast<double>(best);
}

}  // namespace

std::string findMismatch(const Gpu& gpu, const Job& job, const RunSettings& settings) {
  const std::array kernels{gpu.load(job.before, job.entry), gpu.load(job.after, job.entry)};
  const uint64_t allBlocks = (settings.records + Gpu::kBlockSize - 1) / Gpu::kBlockSize;
  const Gpu::Buffer in = gpu.allocate(std::min(allBlocks, kBlocksInBatch) * kBlockBytes);
  const Gpu::Buffer out = gpu.allocate(std::min(allBlocks, kBlocksInBatch) * kBlockBytes);
  for (uint64_t first = 0; first < allBlocks; first += kBlocksInBatch) {
    const auto blocks = static_cast<unsigned>(std::min(allBlocks - first, kBlocksInBatch));
    const ir::Bytes input = makeRecords(job, first, blocks);
    gpu.upload(in, input);
    // Boundary values reach the arithmetic only in the first round, and a second tries the loop's back edge.
    const uint32_t rounds = 2 - (first / kBlocksInBatch % 2);
    std::array outputs{input, input};
    for (size_t side = 0; side < 2; ++side) {
      gpu.clear(out, input.size());
      gpu.launch(kernels.at(side), blocks, out, in, rounds);
      gpu.download(outputs.at(side), out);
    }
    const auto [old, changed] = std::ranges::mismatch(outputs[0], outputs[1]);
    if (old == outputs[0].end()) continue;
    const auto offset = static_cast<size_t>(old - outputs[0].begin());
    std::string text = fmt::format("output byte {} was {:#04x} and is {:#04x}, after {} rounds on the bytes ",
                                   offset % kRecordBytes, *old, *changed, rounds);
    for (const uint8_t byte : std::span(input).subspan(offset - (offset % kRecordBytes), kRecordBytes)) {
      text += fmt::format("{:02x}", byte);
    }
    return text;
  }
  return {};
}

double measureSpeedup(const Gpu& gpu, const Job& job, const RunSettings& settings) {
  const double before = throughput(gpu, job, job.before, settings.rounds);
  return throughput(gpu, job, job.after, settings.rounds) / before;
}

}  // namespace ptxopt::tests
