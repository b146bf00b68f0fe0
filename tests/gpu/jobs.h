// Pairs of kernels to compare on a GPU, and the folder in which they travel there.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "driver/equivalence/patterns.h"
#include "driver/pipeline.h"

namespace ptxopt::tests {

struct Job {
  std::string name;  // It starts with its group: "carry/bn254_mul.nvcc".
  std::string entry;
  std::string before;  // PTX or a cubin.
  std::string after;
  equivalence::Hints hints;
  double leastSpeedup = 0;  // Of after over before; 0 if the pair is not timed.
  bool reducedOperands = false;
};

struct JobSelection {
  unsigned arch = 90;
  unsigned generated = 200;
  std::string filter;
};

// Nothing if the module is not for that GPU, if the options let results differ, or if the interpreter finds that the
// kernel does not keep to its records.
std::optional<Job> makeJob(std::string name, const std::string& ptx, const driver::Options& options);
// The workloads, yardsticks, idioms, cases, traps and generated kernels. Names those left out in `skipped`.
std::vector<Job> collectJobs(const JobSelection& selection, std::vector<std::string>& skipped);

// Clears the top bits of both BN254 operands, which puts them below the modulus.
void reduceOperands(std::span<uint8_t> record);

void writeJobs(const std::filesystem::path& folder, const std::vector<Job>& jobs);
std::vector<Job> readJobs(const std::filesystem::path& folder);

}  // namespace ptxopt::tests
