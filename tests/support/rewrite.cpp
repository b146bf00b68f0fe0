#include "tests/support/rewrite.h"

#include <spdlog/fmt/fmt.h>

#include <algorithm>

#include "driver/equivalence/equivalence.h"
#include "grammar/reader.h"

namespace ptxopt::tests {
namespace {

size_t countFused(const std::vector<driver::SassFunction>& functions) {
  size_t count = 0;
  for (const driver::SassFunction& function : functions) {
    for (const driver::SassInstruction& instruction : function.instructions) {
      if (instruction.mnemonic().starts_with("FFMA") || instruction.mnemonic().starts_with("DFMA")) ++count;
    }
  }
  return count;
}

}  // namespace

driver::Ptxas ptxasFor(const std::string& ptx) {
  const auto module = grammar::read(ptx);
  std::string arch = fmt::format("sm_{}", std::max(module->target.sm, 90U));
  if (ptx.find(arch + 'a') != std::string::npos) arch += 'a';
  driver::Ptxas ptxas{.arguments = {"-arch=" + arch}};
  if (ptx.find(".extern .func") != std::string::npos ||
      std::ranges::none_of(module->functions, &ir::Function::isKernel)) {
    ptxas.arguments.emplace_back("--compile-only");
  }
  return ptxas;
}

std::string behaviourChange(const std::string& before, const std::string& after, const passes::PassOptions& options,
                            unsigned inputs) {
  const equivalence::CheckOptions check{.inputs = inputs,
                                        .assumedAlignment = options.assumedAlignment,
                                        .relaxedNans = options.relaxedNans,
                                        .prove = false};
  std::string problems;
  for (const auto& verdict : equivalence::check(*grammar::read(before), *grammar::read(after), check)) {
    if (!verdict.holds()) problems += verdict.text();
  }
  return problems;
}

std::string fusionChange(const std::vector<driver::SassFunction>& before,
                         const std::vector<driver::SassFunction>& after) {
  if (countFused(before) == countFused(after)) return {};
  return fmt::format("the SASS had {} fused multiply-adds, and now has {}\n", countFused(before), countFused(after));
}

std::string secondRunChange(const driver::Result& result, const driver::Options& options) {
  if (result.counts().contains("pipeline.unsettled")) return "the passes do not settle\n";
  const std::string again = driver::optimize(result.text, options).text;
  return again == result.text ? "" : "a second run changes the output to\n" + again;
}

size_t totalSize(const std::vector<driver::SassFunction>& functions) {
  size_t total = 0;
  for (const driver::SassFunction& function : functions) total += function.size();
  return total;
}

}  // namespace ptxopt::tests
