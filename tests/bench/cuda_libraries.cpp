#include "tests/bench/cuda_libraries.h"

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <array>

#include "driver/files.h"
#include "driver/optimize.h"
#include "driver/process.h"
#include "driver/toolkit.h"
#include "grammar/reader.h"
#include "tests/bench/sass_counts.h"
#include "tests/support/files.h"
#include "tests/support/parallel.h"
#include "tests/support/table.h"

namespace ptxopt::tests {
namespace {

namespace fs = std::filesystem;

struct Library {
  std::string_view name;
  std::string_view file;
  bool isSampled = false;
};

constexpr auto kLibraries = std::to_array<Library>({
    {.name = "cuRAND", .file = "libcurand.so"},
    {.name = "cuSPARSE", .file = "libcusparse.so", .isSampled = true},
    {.name = "NCCL", .file = "libnccl.so"},
});

// Beside an nvcc. Empty if there is none.
fs::path locate(const Library& library) {
  for (const fs::path& nvcc : driver::findPrograms("nvcc")) {
    for (const char* folder : {"lib64", "lib", "lib/x86_64-linux-gnu"}) {
      const fs::path file = fs::canonical(nvcc).parent_path().parent_path() / folder / library.file;
      if (fs::exists(file)) return file;
    }
  }
  return {};
}

std::vector<fs::path> extract(const fs::path& library) {
  const fs::path folder = buildPath("libraries") / fs::canonical(library).filename();
  if (!fs::exists(folder / "complete")) {
    fs::create_directories(folder);
    const auto result = driver::runProcess({"env", "-C", folder, "cuobjdump", "-xptx", "all", library});
    if (result.status != 0) throw std::runtime_error(result.err);
    driver::writeFile(folder / "complete", "");
  }
  std::vector<fs::path> modules = filesUnder(folder, ".ptx");
  std::ranges::stable_sort(modules, std::greater{}, [](const fs::path& module) { return fs::file_size(module); });
  return modules;
}

struct Growth {
  size_t functions = 0;
  size_t smaller = 0;
  size_t worse = 0;
  size_t before = 0;
  size_t after = 0;
  std::string problems;
};

Growth growthOf(const fs::path& module) {
  const std::string ptx = driver::readFile(module);
  const std::string optimized = driver::optimize(ptx).text;
  Growth growth;
  if (driver::optimize(optimized).text != optimized) {
    growth.problems = fmt::format("- A second run changes {}\n", module.filename().string());
  }
  for (const auto& [function, before, after] : compareSass(ptxasForTarget(ptx), ptx, optimized)) {
    ++growth.functions;
    growth.before += before;
    growth.after += after;
    growth.smaller += after < before ? 1 : 0;
    if (!isWorse(before, after)) continue;
    ++growth.worse;
    growth.problems += fmt::format("- WORSE: {} {}: {} -> {}\n", module.filename().string(), function, before, after);
  }
  return growth;
}

}  // namespace

std::vector<ModuleSet> cudaLibraries(const Selection& selection) {
  std::vector<ModuleSet> sets;
  for (const Library& library : kLibraries) {
    if (!selection.includes(library.name)) continue;
    const fs::path file = locate(library);
    if (file.empty()) {
      fmt::print("Skipped: {} is not installed beside any nvcc.\n\n", library.name);
      continue;
    }
    ModuleSet& set = sets.emplace_back(ModuleSet{.name = std::string(library.name), .all = extract(file)});
    const size_t step = library.isSampled ? selection.sampleStep : 1;
    for (size_t index = step / 2; index < set.all.size(); index += step) set.sample.push_back(set.all[index]);
  }
  return sets;
}

driver::Ptxas ptxasForTarget(const std::string& ptx) {
  const ir::Target target = grammar::read(ptx)->target;
  return {.arguments = {fmt::format("-arch=sm_{}{}", target.sm, target.suffix)}};
}

bool benchLibraries(const Selection& selection) {
  std::vector<Row> rows{{"Library", "Modules", "Kernels", "Smaller", "Over 2% larger", "SASS before", "After"}};
  std::string problems;
  for (const ModuleSet& set : cudaLibraries(selection)) {
    const std::vector<Growth> modules = mapInParallel(set.sample, selection.jobs, growthOf);
    Row& row = rows.emplace_back(Row{set.name, fmt::format("{} of {}", set.sample.size(), set.all.size())});
    for (const auto figure : {&Growth::functions, &Growth::smaller, &Growth::worse, &Growth::before, &Growth::after}) {
      size_t sum = 0;
      for (const Growth& module : modules) sum += module.*figure;
      row.push_back(std::to_string(sum));
    }
    for (const Growth& module : modules) problems += module.problems;
  }
  printTable(rows);
  fmt::print("{}\n", problems);
  return problems.empty();
}

}  // namespace ptxopt::tests
