// Assembles what the carry pass passed over, beside what it chose.
#include <spdlog/fmt/fmt.h>

#include <algorithm>

#include "driver/files.h"
#include "driver/optimize.h"
#include "tests/bench/sass_counts.h"
#include "tests/bench/sections.h"
#include "tests/support/parallel.h"
#include "tests/support/rewrite.h"
#include "tests/support/table.h"
#include "tests/support/workloads.h"

namespace ptxopt::tests {
namespace {

constexpr unsigned kRunnersUp = 2;

struct Choice {
  size_t chosen = 0;
  size_t bestOther = 0;
};

Choice measure(const std::filesystem::path& file, unsigned arch) {
  const std::string ptx = retargeted(driver::readFile(file), arch);
  const auto loopSize = [&](unsigned runnerUp) {
    return countKernel(arch, driver::optimize(ptx, {.passOptions = {.arch = arch, .carryRunnerUp = runnerUp}}).text)
        .inLoops;
  };
  Choice choice{.chosen = loopSize(0), .bestOther = countKernel(arch, ptx).inLoops};
  for (unsigned runnerUp = 1; runnerUp <= kRunnersUp; ++runnerUp) {
    choice.bestOther = std::min(choice.bestOther, loopSize(runnerUp));
  }
  return choice;
}

}  // namespace

bool benchEstimate(const Selection& selection) {
  std::vector<std::filesystem::path> files;
  for (const Workload& workload : allWorkloads()) {
    if (workload.folder == "variants" || !selection.includes(workload.label())) continue;
    files.insert(files.end(), workload.files.begin(), workload.files.end());
  }
  std::vector<Row> rows{{"GPU", "Files", "Another was shorter", "By over 2%", "At most by"}};
  for (const unsigned arch : selection.archs) {
    size_t shorter = 0;
    size_t muchShorter = 0;
    double worst = 1;
    for (const auto& [chosen, other] :
         mapInParallel(files, selection.jobs, [&](const auto& file) { return measure(file, arch); })) {
      shorter += other < chosen ? 1 : 0;
      muchShorter += isWorse(other, chosen) ? 1 : 0;
      worst = std::max(worst, ratio(chosen, other));
    }
    rows.push_back({fmt::format("sm_{}", arch), std::to_string(files.size()), std::to_string(shorter),
                    std::to_string(muchShorter), times(worst)});
  }
  printTable(rows);
  return true;
}

}  // namespace ptxopt::tests
