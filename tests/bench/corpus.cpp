#include "tests/support/corpus.h"

#include <spdlog/fmt/fmt.h>

#include <map>
#include <set>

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
  std::string name;
  std::vector<SizeChange> changes;
  std::set<std::string> withFallback;  // These keep a loop behind a test of alignment, which adds to the static count.
  std::string problem;
  uint64_t failedProofs = 0;
};

Measured measure(const CorpusFile& file) {
  const std::string ptx = driver::readFile(file.path);
  const driver::Options options{.passOptions = {.arch = file.arch}};
  const driver::Result result = driver::optimize(ptx, options);
  Measured measured{.name = file.name, .failedProofs = result.counts()["carry.unproved"]};
  if (!secondRunChange(result, options).empty()) measured.problem = "a second run changes it";
  if (!file.ptxas) return measured;
  for (const driver::FunctionResult& function : result.functions) {
    if (function.counts.contains("memory.alignment-tests")) measured.withFallback.emplace(function.name);
  }
  try {
    measured.changes = compareSass(*file.ptxas, ptx, result.text);
  } catch (const driver::AssemblyError& error) {
    measured.problem = error.what();
  }
  return measured;
}

struct Totals {
  void add(const SizeChange& change) {
    ++functions;
    before += change.before;
    after += change.after;
    if (change.after < change.before) gains.push_back(ratio(change.before, change.after));
    if (change.after > change.before) ++larger;
  }

  [[nodiscard]] Row row(const std::string& name) const {
    return {name,
            std::to_string(functions),
            fmt::format("{} ({:.1f}%)", gains.size(), 100 * ratio(gains.size(), functions)),
            gains.empty() ? "" : times(geometricMean(gains)),
            std::to_string(larger),
            std::to_string(before),
            std::to_string(after),
            times(ratio(before, after))};
  }

  size_t functions = 0;
  size_t larger = 0;
  size_t before = 0;
  size_t after = 0;
  std::vector<double> gains;
};

}  // namespace

bool benchCorpus(const Selection& selection) {
  std::vector<CorpusFile> files = readCorpus();
  if (files.empty()) {
    fmt::print("{}\n\n", kNoCorpus);
    return true;
  }
  std::erase_if(files, [&](const CorpusFile& file) { return !selection.includes(file.name); });

  std::map<std::string, Totals> projects;
  Totals all;
  std::string notes;
  bool passed = true;
  for (const Measured& file : mapInParallel(files, selection.jobs, measure)) {
    if (!file.problem.empty()) notes += fmt::format("- BROKEN: {}: {}\n", file.name, file.problem);
    if (file.failedProofs != 0) notes += fmt::format("- {} failed proofs: {}\n", file.failedProofs, file.name);
    passed &= file.problem.empty();
    for (const SizeChange& change : file.changes) {
      projects[file.name.substr(0, file.name.find('/'))].add(change);
      all.add(change);
      if (!isWorse(change.before, change.after)) continue;
      const bool hasFallback = file.withFallback.contains(change.function);
      notes += fmt::format("- {}: {} {}: {} -> {}\n", hasFallback ? "Has a test of alignment" : "WORSE", file.name,
                           change.function, change.before, change.after);
      passed &= hasFallback;
    }
  }

  std::vector<Row> rows{{"Project", "Functions", "Smaller", "By", "Larger", "SASS before", "After", "Gain"}};
  for (const auto& [name, totals] : projects) {
    if (!totals.gains.empty() || totals.larger != 0) rows.push_back(totals.row(name));
  }
  rows.push_back(all.row(fmt::format("All {} files", files.size())));
  printTable(rows);
  fmt::print("{}\n", notes);
  return passed;
}

}  // namespace ptxopt::tests
