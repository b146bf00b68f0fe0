// What ptx-opt adds to a build: its CPU time against that of ptxas, on the same modules in the same run.
#include <spdlog/fmt/fmt.h>

#include <ctime>
#include <ptx-opt/ptx_opt.hpp>

#include "driver/files.h"
#include "tests/bench/cuda_libraries.h"
#include "tests/bench/sass_counts.h"
#include "tests/bench/usage.h"
#include "tests/support/files.h"
#include "tests/support/table.h"

namespace ptxopt::tests {
namespace {

namespace fs = std::filesystem;

struct Times {
  size_t bytes = 0;
  double ptxas = 0;
  double commandLine = 0;
  double shim = 0;
  double library = 0;
  double ptxasAfter = 0;
};

void addTimes(Times& sum, const fs::path& module, bool isWorkload) {
  const std::string ptx = driver::readFile(module);
  const driver::Ptxas ptxas = isWorkload ? driver::Ptxas{.arguments = {"-arch=sm_90"}} : ptxasForTarget(ptx);
  const std::string option = "-" + ptxas.arguments[0];
  sum.bytes += ptx.size();
  sum.ptxas += ptxas.assemble(ptx).cpuTime.count();
  sum.commandLine += optimizerUsage(module, {option}, 1).seconds;
  // With `true` for ptxas, what remains is the shim's own time.
  sum.shim += usageOf({buildPath("bin/ptx-opt-ptxas"), "--ptx-opt-strict", "--ptx-opt-ptxas=true", ptxas.arguments[0],
                       module, "-o", "/dev/null"},
                      1)
                  .seconds;

  const std::clock_t start = std::clock();
  const Optimized result = optimizePtx(ptx, option);
  sum.library += static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
  if (!result) throw std::runtime_error(result.diagnostics);
  if (isWorkload) sum.ptxasAfter += ptxas.assemble(result.text).cpuTime.count();
}

Row timeRow(const ModuleSet& set, bool isWorkload) {
  Times sum;
  for (const fs::path& module : set.sample) addTimes(sum, module, isWorkload);
  const auto share = [&](double seconds) { return fmt::format("{:.1f}%", 100 * seconds / sum.ptxas); };
  return {set.name,
          fmt::format("{} of {}", set.sample.size(), set.all.size()),
          fmt::format("{:.1f}", ratio(sum.bytes, 1'000'000)),
          fmt::format("{:.1f} s", sum.ptxas),
          share(sum.commandLine),
          share(sum.shim),
          share(sum.library),
          isWorkload ? share(sum.commandLine + sum.ptxasAfter) : ""};
}

Row sizeRow(const fs::path& module) {
  const size_t bytes = fs::file_size(module);
  const double megabytes = ratio(bytes, 1'000'000);
  const Usage optimized = optimizerUsage(module);
  return {module.filename(), fmt::format("{:.1f}", megabytes),
          fmt::format("{:.0f} MB/s", megabytes / optimizerUsage(module, {"-O0"}).seconds),
          fmt::format("{:.0f} MB/s", megabytes / optimized.seconds), times(ratio(optimized.peakBytes, bytes))};
}

}  // namespace

bool benchSpeed(const Selection& selection) {
  constexpr size_t kLargeBytes = 3'000'000;
  std::vector<Row> shares{{"Modules of", "Run", "MB", "ptxas", "Command line", "Shim", "Library", "With ptxas after"}};
  std::vector<Row> sizes{{"Largest module", "MB", "-O0", "All passes", "Peak memory / input"}};
  for (const ModuleSet& set : cudaLibraries(selection)) {
    shares.push_back(timeRow(set, false));
    if (!set.all.empty() && fs::file_size(set.all[0]) > kLargeBytes) sizes.push_back(sizeRow(set.all[0]));
  }
  if (selection.includes("carry")) {
    const std::vector<fs::path> files = filesUnder(sourcePath("tests/workloads/carry"), ".ptx");
    shares.push_back(timeRow({.name = "Carry workloads", .all = files, .sample = files}, true));
  }
  printTable(shares);
  printTable(sizes);
  const fs::path tiny = sourcePath("docs/example.ptx");
  fmt::print("A file of {} bytes takes {:.2f} ms.\n\n", fs::file_size(tiny),
             1000 * optimizerUsage(tiny, {}, 20).seconds);
  return true;
}

}  // namespace ptxopt::tests
