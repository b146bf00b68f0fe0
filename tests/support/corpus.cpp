#include "tests/support/corpus.h"

#include <algorithm>
#include <ranges>

#include "driver/files.h"
#include "driver/process.h"
#include "tests/support/files.h"

namespace ptxopt::tests {
namespace {

std::vector<std::string> fieldsOf(std::string_view line) {
  std::vector<std::string> fields;
  for (const auto field : line | std::views::split('\t')) fields.emplace_back(field.begin(), field.end());
  return fields;
}

}  // namespace

std::vector<CorpusFile> readCorpus() {
  const std::string named = driver::environmentVariable("PTX_OPT_CORPUS");
  const std::filesystem::path folder = named.empty() ? sourcePath("../shared/corpus") : std::filesystem::path(named);
  if (named.empty() && !std::filesystem::exists(folder)) return {};

  const std::vector<std::string> lines = split(driver::readFile(folder / "MANIFEST.tsv"), '\n');
  const std::vector<std::string> columns = fieldsOf(lines.at(0));
  std::vector<CorpusFile> files;
  for (const std::string& line : lines | std::views::drop(1)) {
    const std::vector<std::string> fields = fieldsOf(line);
    const auto field = [&](std::string_view column) {
      return fields.at(static_cast<size_t>(std::ranges::find(columns, column) - columns.begin()));
    };
    CorpusFile& file = files.emplace_back(field("local_path"), folder / field("local_path"));
    const std::string arch = field("ptxas_arch");
    if (!arch.starts_with("sm_")) continue;
    file.arch = static_cast<unsigned>(std::stoul(arch.substr(3)));
    file.ptxas.emplace().arguments = split("-arch=" + arch + ' ' + field("ptxas_flags"), ' ');
  }
  return files;
}

}  // namespace ptxopt::tests
