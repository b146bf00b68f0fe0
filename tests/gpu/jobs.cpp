#include "tests/gpu/jobs.h"

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <ranges>

#include "driver/files.h"
#include "driver/optimize.h"
#include "grammar/reader.h"
#include "tests/fuzz/generator.h"
#include "tests/support/case_file.h"
#include "tests/support/files.h"
#include "tests/support/records.h"
#include "tests/support/rewrite.h"
#include "tests/support/workloads.h"

namespace ptxopt::tests {
namespace {

using driver::readFile;

constexpr double kLevel = 0.98;  // Timing is this noisy.
constexpr double kWithinATenth = 0.9;

bool readsThreadIndex(const ir::Function& kernel) {
  return std::ranges::any_of(kernel.symbols, [](const ir::Symbol& symbol) { return symbol.name == "%tid.x"; });
}

// Small test kernels use the first record whatever their thread. This moves each thread's pointers to its own.
std::string withOwnRecords(std::string ptx) {
  const RecordKernel loaded(ptx);
  const ir::Function& kernel = loaded.function();
  if (readsThreadIndex(kernel)) return ptx;
  for (const ir::Statement& load : kernel.body | std::views::reverse) {
    if (!load.is(ir::Opcode::Ld) || !load.operands[0].isRegister() || !load.operands[1].isSymbol()) continue;
    const ir::Variable* source = kernel.symbols[load.operands[1].id].variable;
    if (source != kernel.parameters[0] && source != kernel.parameters[1]) continue;
    ptx.insert(load.source.end, fmt::format(" {{ .reg .b32 %gpu<3>; mov.u32 %gpu0, %tid.x; mov.u32 %gpu1, %ctaid.x;"
                                            " mov.u32 %gpu2, %ntid.x; mad.lo.u32 %gpu0, %gpu1, %gpu2, %gpu0;"
                                            " mad.wide.u32 {0}, %gpu0, {1}, {0}; }}",
                                            kernel.registers[load.operands[0].id].name, kRecordBytes));
  }
  return ptx;
}

}  // namespace

std::optional<Job> makeJob(std::string name, const std::string& ptx, const driver::Options& options) {
  const auto module = grammar::read(ptx);
  if (module->target.sm > options.passOptions.arch || options.passOptions.relaxedNans ||
      std::ranges::none_of(module->functions, &ir::Function::isKernel)) {
    return std::nullopt;
  }
  RecordKernel kernel(ptx);
  for (uint32_t seed = 0; seed < 64; ++seed) {
    Record out{};
    if (!kernel.run(out, makeRecord(seed, kernel.hints()), 1 + (seed % 3)).empty()) return std::nullopt;
  }
  return Job{.name = std::move(name),
             .entry = std::string(kernel.function().name),
             .before = withOwnRecords(ptx),
             .after = withOwnRecords(driver::optimize(ptx, options).text),
             .hints = kernel.hints()};
}

std::vector<Job> collectJobs(const JobSelection& selection, std::vector<std::string>& skipped) {
  std::vector<Job> jobs;
  // Returns whether it added one.
  const auto add = [&](const std::string& name, const std::string& ptx, driver::Options options, double leastSpeedup) {
    if (name.find(selection.filter) == std::string::npos) return false;
    options.passOptions.arch = selection.arch;
    std::optional<Job> job = makeJob(name, ptx, options);
    if (!job) skipped.push_back(name);
    if (job) jobs.emplace_back(std::move(*job)).leastSpeedup = leastSpeedup;
    return job.has_value();
  };
  const auto readFor = [&](const std::filesystem::path& path) { return retargeted(readFile(path), selection.arch); };

  for (const Workload& workload : allWorkloads()) {
    for (const auto& file : workload.files) {
      add(workload.folder + '/' + file.stem().string(), readFor(file), {}, kLevel);
    }
  }
  for (const bool isReduced : {false, true}) {
    const std::string name = isReduced ? "bn254_reduced" : "bn254_exact";
    const std::string portable = readFor(sourcePath("tests/workloads/carry/bn254_mul.llvm22.ptx"));
    if (!add("yardsticks/" + name, portable, {}, isReduced ? kWithinATenth : kLevel)) continue;
    jobs.back().before = readFile(sourcePath("tests/gpu/yardsticks") / (name + ".ptx"));
    jobs.back().reducedOperands = isReduced;
  }
  for (const Idiom& idiom : allIdioms()) {
    add("idioms/" + idiom.name, readFor(idiom.folder / "in.ptx"), idiom.options, kLevel);
  }
  for (const auto& path : allCaseFiles()) {
    const CaseFile file(path);
    add(path.lexically_relative(sourcePath("tests")), file.ptx, file.options, 0);
  }
  for (const auto& path : filesUnder(sourcePath("tests/traps/kernels"), ".ptx")) {
    add("traps/" + path.stem().string(), readFor(path), {}, 0);
  }
  for (unsigned seed = 0; seed < selection.generated; ++seed) {
    add(fmt::format("generated/{}", seed), generateProgram(seed), {}, 0);
  }
  return jobs;
}

void reduceOperands(std::span<uint8_t> record) {
  record[31] &= 0x1f;
  record[63] &= 0x1f;
}

}  // namespace ptxopt::tests
