#include "tests/bench/usage.h"

#include <malloc.h>

#include <fstream>
#include <stdexcept>

#include "driver/process.h"
#include "tests/support/files.h"

namespace ptxopt::tests {

Usage usageOf(const std::vector<std::string>& command, unsigned runs, int status) {
  // A child's peak memory starts from its parent's, so that has to be brought down first.
  malloc_trim(0);
  std::ofstream("/proc/self/clear_refs") << '5';
  Usage best;
  for (unsigned run = 0; run < runs; ++run) {
    const driver::ProcessResult result = driver::runProcess(command);
    if (result.status != status) {
      throw std::runtime_error(command[0] + " ended with status " + std::to_string(result.status) + ": " + result.err);
    }
    if (run == 0 || result.cpuTime.count() < best.seconds) {
      best = {result.cpuTime.count(), result.peakBytes, result.err};
    }
  }
  return best;
}

Usage optimizerUsage(const std::string& input, std::vector<std::string> options, unsigned runs, int status) {
  options.insert(options.begin(), {buildPath("bin/ptx-opt"), input, "-o", "/dev/null"});
  return usageOf(options, runs, status);
}

}  // namespace ptxopt::tests
