// Measures a run of a program.
#pragma once

#include <string>
#include <vector>

namespace ptxopt::tests {

struct Usage {
  double seconds = 0;  // Of CPU time, the kernel's included.
  size_t peakBytes = 0;
  std::string err;
};

// The fastest of several runs, each of which must end with `status`.
Usage usageOf(const std::vector<std::string>& command, unsigned runs = 3, int status = 0);

// Of ptx-opt, with the output thrown away.
Usage optimizerUsage(const std::string& input, std::vector<std::string> options = {}, unsigned runs = 3,
                     int status = 0);

}  // namespace ptxopt::tests
