#include "tests/bench/sass_counts.h"

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <sstream>

#include "driver/files.h"
#include "driver/process.h"
#include "ir/hash.h"
#include "tests/support/files.h"

namespace ptxopt::tests {
namespace {

bool isAccess(const driver::SassInstruction& instruction) {
  const std::string_view mnemonic = instruction.mnemonic();
  return (mnemonic.starts_with("LD") && !mnemonic.starts_with("LDC")) || mnemonic.starts_with("ST");
}

// A line for each function.
std::string measure(const driver::Ptxas& ptxas, const std::string& ptx) {
  std::string lines;
  for (const driver::SassFunction& function : ptxas.sass(ptx)) {
    lines +=
        fmt::format("{} {} {} {} {} {}\n", function.name, function.size(), function.sizeInLoops(),
                    std::ranges::count_if(function.instructions, isAccess), function.registers, function.spillBytes);
  }
  return lines;
}

}  // namespace

std::vector<SassCounts> countSass(const driver::Ptxas& ptxas, const std::string& ptx) {
  static const uint64_t kVersion = ir::mixAll(0, driver::runProcess({"ptxas", "--version"}).out);
  uint64_t key = ir::mixAll(kVersion, ptx);
  for (const std::string& argument : ptxas.arguments) key = ir::mixAll(key, argument);
  const std::filesystem::path cached = buildPath("sass-counts") / fmt::format("{:016x}", key);
  if (!std::filesystem::exists(cached)) {
    std::filesystem::create_directories(cached.parent_path());
    driver::writeFile(cached, measure(ptxas, ptx));
  }
  std::vector<SassCounts> functions;
  for (const std::string& line : split(driver::readFile(cached), '\n')) {
    SassCounts& counts = functions.emplace_back();
    std::istringstream(line) >> counts.function >> counts.instructions >> counts.inLoops >> counts.accesses >>
        counts.registers >> counts.spillBytes;
  }
  return functions;
}

std::vector<SizeChange> compareSass(const driver::Ptxas& ptxas, const std::string& before, const std::string& after) {
  const std::vector<SassCounts> oldCounts = countSass(ptxas, before);
  std::vector<SizeChange> changes;
  for (const SassCounts& now : countSass(ptxas, after)) {
    const auto old = std::ranges::find(oldCounts, now.function, &SassCounts::function);
    if (old != oldCounts.end()) {
      changes.push_back({.function = now.function, .before = old->instructions, .after = now.instructions});
    }
  }
  return changes;
}

SassCounts countKernel(unsigned arch, const std::string& ptx) {
  return countSass({.arguments = {fmt::format("-arch=sm_{}", arch)}}, ptx).at(0);
}

}  // namespace ptxopt::tests
