// Counts what ptxas makes of a module. Counts are kept in the build folder, since most inputs never change.
#pragma once

#include <string>
#include <vector>

#include "driver/ptxas.h"

namespace ptxopt::tests {

struct SassCounts {
  std::string function;
  size_t instructions = 0;
  size_t inLoops = 0;
  size_t accesses = 0;  // Loads and stores, other than of constants.
  size_t registers = 0;
  size_t spillBytes = 0;
};

// Throws driver::AssemblyError.
std::vector<SassCounts> countSass(const driver::Ptxas& ptxas, const std::string& ptx);
// Of a module with one kernel.
SassCounts countKernel(unsigned arch, const std::string& ptx);

// No function may grow by more than 2%.
constexpr bool isWorse(size_t before, size_t after) { return after * 100 > before * 102; }

constexpr double ratio(size_t a, size_t b) { return static_cast<double>(a) / static_cast<double>(b); }

// In instructions.
struct SizeChange {
  std::string function;
  size_t before = 0;
  size_t after = 0;
};

// Of the functions that ptxas keeps in both.
std::vector<SizeChange> compareSass(const driver::Ptxas& ptxas, const std::string& before, const std::string& after);

}  // namespace ptxopt::tests
