// Compares a pair of kernels on a GPU, and then times them.
#pragma once

#include "tests/gpu/cuda.h"
#include "tests/gpu/jobs.h"

namespace ptxopt::tests {

struct RunSettings {
  uint64_t records = uint64_t{1} << 21;  // To compare on. It is rounded up to whole blocks.
  uint32_t rounds = 1000;                // In a timed run.
};

// The first output byte that differs, with the input; or an empty string.
std::string findMismatch(const Gpu& gpu, const Job& job, const RunSettings& settings);

// The throughput of `after` over that of `before`, each at its own full occupancy.
double measureSpeedup(const Gpu& gpu, const Job& job, const RunSettings& settings);

}  // namespace ptxopt::tests
