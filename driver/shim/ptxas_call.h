// What a command line for ptxas means.
#pragma once

#include <string>
#include <vector>

namespace ptxopt::driver {

struct PtxasCall {
  // Throws if an options file cannot be read.
  explicit PtxasCall(const std::vector<std::string>& given);

  // The arguments, with other files for the inputs.
  [[nodiscard]] std::vector<std::string> withInputs(const std::vector<std::string>& files) const;
  [[nodiscard]] bool makesSass() const { return !arch.starts_with("compute_"); }

  std::vector<std::string> arguments;  // Each options file is replaced by its contents.
  std::vector<size_t> inputs;          // Indexes `arguments`.
  std::vector<std::string> flags;      // All but the inputs, the output and the GPU.
  std::string arch;
  bool hasOutput = false;
  bool hasInputAsString = false;
  bool asksForVersion = false;
  bool isForDebugging = false;  // -g or -O0
};

}  // namespace ptxopt::driver
