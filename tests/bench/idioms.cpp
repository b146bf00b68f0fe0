#include <spdlog/fmt/fmt.h>

#include "driver/files.h"
#include "driver/optimize.h"
#include "tests/bench/sass_counts.h"
#include "tests/bench/sections.h"
#include "tests/support/parallel.h"
#include "tests/support/table.h"
#include "tests/support/workloads.h"

namespace ptxopt::tests {
namespace {

constexpr unsigned kArch = 90;

struct Measured {
  std::string name;
  SassCounts before;
  SassCounts after;
  SassCounts edit;
};

Measured measure(const Idiom& idiom) {
  const std::string ptx = driver::readFile(idiom.folder / "in.ptx");
  driver::Options options = idiom.options;
  options.passOptions.arch = kArch;
  return {.name = idiom.name,
          .before = countKernel(kArch, ptx),
          .after = countKernel(kArch, driver::optimize(ptx, options).text),
          .edit = countKernel(kArch, driver::readFile(idiom.folder / "best.ptx"))};
}

}  // namespace

bool benchIdioms(const Selection& selection) {
  std::vector<Idiom> idioms = allIdioms();
  std::erase_if(idioms, [&](const Idiom& idiom) { return !selection.includes(idiom.name); });
  std::vector<Row> rows{{"Idiom, sm_90", "Before", "After", "Edit", "Accesses before", "After", "Edit", "Within 10%"}};
  bool passed = true;
  for (const auto& [name, before, after, edit] : mapInParallel(idioms, selection.jobs, measure)) {
    const bool isClose = after.instructions * 10 <= edit.instructions * 11 && after.accesses <= edit.accesses;
    const bool grew = isWorse(before.instructions, after.instructions);
    passed &= !grew;
    Row& row = rows.emplace_back(Row{name});
    for (const size_t count :
         {before.instructions, after.instructions, edit.instructions, before.accesses, after.accesses, edit.accesses}) {
      row.push_back(std::to_string(count));
    }
    row.push_back(fmt::format("{}{}", isClose ? "yes" : "no", grew ? ", WORSE" : ""));
  }
  printTable(rows);
  return passed;
}

}  // namespace ptxopt::tests
