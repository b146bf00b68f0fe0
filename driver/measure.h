// Judges rewrites by what the real ptxas makes of them.
#pragma once

#include <map>
#include <string>

#include "driver/optimize.h"
#include "driver/ptxas.h"

namespace ptxopt::driver {

struct SassSize {
  // An instruction in a loop counts ten times, and each spilled word ten times more than its load or store.
  [[nodiscard]] size_t cost() const { return instructions + (9 * inLoops) + (10 * spillBytes / 4); }
  [[nodiscard]] bool isBetterThan(const SassSize& other) const {
    return std::pair(cost(), registers) < std::pair(other.cost(), other.registers);
  }

  size_t instructions = 0;
  size_t inLoops = 0;
  size_t registers = 0;
  size_t spillBytes = 0;
};

using SassSizes = std::map<std::string, SassSize, std::less<>>;

// Assembles versions of one module, each at most once.
class Gauge {
 public:
  // Unless the arguments of `ptxas` name a GPU, it is the module's target. A module that is no whole program is only
  // compiled. Throws AssemblyError if ptxas refuses the input.
  Gauge(Ptxas ptxas, const std::string& input);

  [[nodiscard]] const SassSizes& before() const { return *before_; }
  // Throws AssemblyError.
  const SassSizes& sizesOf(const std::string& text);

 private:
  Ptxas ptxas_;
  std::map<std::string, SassSizes> known_;
  const SassSizes* before_ = nullptr;
};

// Like optimize, but gives each function the passes that leave it cheapest, which may be none.
Result optimizeMeasured(const std::string& text, const Options& options, Gauge& gauge);

}  // namespace ptxopt::driver
