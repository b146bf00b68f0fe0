// The PTX modules inside the CUDA toolkit's libraries, which are the largest real inputs at hand.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "driver/ptxas.h"
#include "tests/bench/sections.h"

namespace ptxopt::tests {

struct ModuleSet {
  std::string name;
  std::vector<std::filesystem::path> all;     // The largest comes first.
  std::vector<std::filesystem::path> sample;  // Those that go through ptxas.
};

// cuRAND, cuSPARSE and NCCL, extracted into the build folder. Prints which of them are not installed.
std::vector<ModuleSet> cudaLibraries(const Selection& selection);

// For the GPU that the module targets.
driver::Ptxas ptxasForTarget(const std::string& ptx);

}  // namespace ptxopt::tests
