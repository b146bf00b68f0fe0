#include "tests/support/workloads.h"

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <map>

#include "driver/files.h"
#include "driver/optimize.h"
#include "tests/bench/sass_counts.h"
#include "tests/bench/sections.h"
#include "tests/support/parallel.h"
#include "tests/support/rewrite.h"
#include "tests/support/table.h"

namespace ptxopt::tests {
namespace {

struct Measured {
  [[nodiscard]] bool gotWorse() const {
    return isWorse(before.instructions, after.instructions) || (before.spillBytes == 0 && after.spillBytes != 0);
  }

  std::string name;
  SassCounts before;
  SassCounts after;
  size_t bestCompiler = 0;
  uint64_t failedProofs = 0;
};

// The variants gain in their loads and stores too, so all of their instructions count. Elsewhere the loop's do.
SassCounts count(const Workload& workload, unsigned arch, const std::string& ptx) {
  SassCounts counts = countKernel(arch, ptx);
  if (workload.folder != "variants") counts.instructions = counts.inLoops;
  return counts;
}

std::vector<Measured> measure(const Workload& workload, unsigned arch) {
  std::vector<Measured> files;
  size_t best = SIZE_MAX;
  for (const auto& file : workload.files) {
    const std::string ptx = retargeted(driver::readFile(file), arch);
    const driver::Result result = driver::optimize(ptx, {.passOptions = {.arch = arch}});
    files.push_back({.name = file.stem(),
                     .before = count(workload, arch, ptx),
                     .after = count(workload, arch, result.text),
                     .failedProofs = result.counts()["carry.unproved"]});
    best = std::min(best, files.back().before.instructions);
  }
  for (Measured& file : files) file.bestCompiler = best;
  return files;
}

void printDetails(const std::vector<Measured>& files) {
  std::vector<Row> rows{{"File", "Before", "Best compiler", "After", "Gain", "Registers", "Spilled bytes"}};
  for (const auto& [name, before, after, best, failedProofs] : files) {
    rows.push_back({name, std::to_string(before.instructions), std::to_string(best), std::to_string(after.instructions),
                    times(ratio(best, after.instructions)), fmt::format("{} -> {}", before.registers, after.registers),
                    fmt::format("{} -> {}", before.spillBytes, after.spillBytes)});
  }
  printTable(rows);
}

Row summarize(const std::string& label, const std::vector<Measured>& files) {
  std::vector<double> overBest;
  std::vector<double> overInput;
  uint64_t failedProofs = 0;
  for (const Measured& file : files) {
    overBest.push_back(ratio(file.bestCompiler, file.after.instructions));
    overInput.push_back(ratio(file.before.instructions, file.after.instructions));
    failedProofs += file.failedProofs;
  }
  return {label,
          std::to_string(files.size()),
          times(geometricMean(overBest)),
          times(geometricMean(overInput)),
          std::to_string(std::ranges::count_if(files, &Measured::gotWorse)),
          std::to_string(failedProofs)};
}

}  // namespace

bool benchWorkloads(const Selection& selection) {
  std::map<std::string, std::vector<Workload>> folders;
  for (const Workload& workload : allWorkloads()) {
    if (selection.includes(workload.label())) folders[workload.folder].push_back(workload);
  }
  std::vector<Row> summary{
      {"Geometric means", "Files", "Over the best compiler", "Over the input", "Worse", "Failed proofs"}};
  std::string worse;
  for (const auto& [folder, workloads] : folders) {
    for (const unsigned arch : selection.archs) {
      std::vector<Measured> files;
      for (const auto& some :
           mapInParallel(workloads, selection.jobs, [&](const auto& it) { return measure(it, arch); })) {
        files.insert(files.end(), some.begin(), some.end());
      }
      const std::string label = fmt::format("{}, sm_{}", folder, arch);
      fmt::print("### {}\n\n", label);
      printDetails(files);
      summary.push_back(summarize(label, files));
      for (const Measured& file : files) {
        if (file.gotWorse()) worse += fmt::format("- WORSE: {} ({})\n", file.name, label);
      }
    }
  }
  printTable(summary);
  fmt::print("{}\n", worse);
  return worse.empty();
}

}  // namespace ptxopt::tests
