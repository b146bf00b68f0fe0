#include "driver/equivalence/equivalence.h"

#include <spdlog/fmt/fmt.h>

#include <array>
#include <map>

#include "driver/files.h"
#include "driver/optimize.h"
#include "grammar/reader.h"
#include "tests/bench/sections.h"
#include "tests/support/corpus.h"
#include "tests/support/parallel.h"
#include "tests/support/table.h"
#include "tests/support/workloads.h"

namespace ptxopt::tests {
namespace {

using equivalence::Verdict;

struct File {
  std::string group;
  std::filesystem::path path;
  unsigned arch = 90;
};

struct Checked {
  Verdict verdict;
  bool changed = false;
};

std::vector<Checked> checkFile(const File& file) {
  const std::string ptx = driver::readFile(file.path);
  const driver::Result result = driver::optimize(ptx, {.passOptions = {.arch = file.arch}});
  std::vector<Checked> functions;
  for (Verdict& verdict : equivalence::check(*grammar::read(ptx), *grammar::read(result.text), {.inputs = 100})) {
    functions.push_back({.verdict = std::move(verdict), .changed = result.functions.at(functions.size()).changed});
  }
  return functions;
}

}  // namespace

bool benchEquivalence(const Selection& selection) {
  std::vector<File> files;
  for (const Workload& workload : allWorkloads()) {
    for (const auto& path : workload.files) files.push_back({.group = workload.folder, .path = path});
  }
  const std::vector<CorpusFile> corpus = readCorpus();
  if (corpus.empty()) fmt::print("{}\n\n", kNoCorpus);
  for (const CorpusFile& file : corpus) files.push_back({.group = "corpus", .path = file.path, .arch = file.arch});
  std::erase_if(files, [&](const File& file) { return !selection.includes(file.path.native()); });

  std::map<std::string, std::array<size_t, 4>> groups;
  std::string notes;
  bool passed = true;
  const auto results = mapInParallel(files, selection.jobs, checkFile);
  for (size_t index = 0; index < files.size(); ++index) {
    const File& file = files[index];
    for (const auto& [verdict, changed] : results[index]) {
      ++groups[file.group + (changed ? ", changed" : ", unchanged")].at(static_cast<size_t>(verdict.kind));
      passed &= verdict.input.empty();
      const bool isExpected = file.group == "carry" ? verdict.kind == Verdict::Kind::Proved : verdict.holds();
      if (!isExpected) notes += fmt::format("- {}: {}", file.path.filename().string(), verdict.text());
    }
  }
  std::vector<Row> rows{{"Functions", "Proved", "Tested", "Differs", "Unknown"}};
  for (const auto& [name, counts] : groups) {
    Row& row = rows.emplace_back(Row{name});
    for (const size_t count : counts) row.push_back(std::to_string(count));
  }
  printTable(rows);
  fmt::print("{}\n", notes);
  return passed;
}

}  // namespace ptxopt::tests
