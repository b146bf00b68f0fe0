#include "tests/support/rewrite.h"

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <map>
#include <regex>

#include "driver/equivalence/equivalence.h"
#include "driver/equivalence/inputs.h"
#include "grammar/reader.h"

namespace ptxopt::tests {
namespace {

bool hasUnroundedProduct(const ir::Module& module, unsigned mostLaneBits) {
  const auto isOne = [&](const ir::Statement& statement) {
    return statement.is(ir::Opcode::Mul) && ir::isFloat(statement.type()) &&
           statement.mnemonic->rounding == ir::Rounding::None &&
           ir::FloatFormat::of(statement.type()).width() <= mostLaneBits;
  };
  return std::ranges::any_of(module.functions,
                             [&](const ir::Function& function) { return std::ranges::any_of(function.body, isOne); });
}

int countMatches(const std::vector<driver::SassFunction>& functions, const std::regex& pattern) {
  int count = 0;
  for (const driver::SassFunction& function : functions) {
    for (const driver::SassInstruction& instruction : function.instructions) {
      if (std::regex_search(instruction.text, pattern)) ++count;
    }
  }
  return count;
}

int countFused(driver::Ptxas ptxas, const std::string& ptx, bool withHalves) {
  static const std::regex kWide("[FD]FMA");
  // HFMA2 also serves as a move, a sum (times 1) and a product (plus -0), and the passes make and pair such
  // instructions. So only those count that have none of these operands, and that go when ptxas may not fuse.
  static const std::regex kHalves("HFMA2(?!.*(RZ|, -?1, -?1))");
  const auto sass = ptxas.sass(ptx);
  if (!withHalves) return countMatches(sass, kWide);
  ptxas.arguments.emplace_back("--fmad=false");
  return countMatches(sass, kWide) + countMatches(sass, kHalves) - countMatches(ptxas.sass(ptx), kHalves);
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

std::string retargeted(std::string ptx, unsigned arch) {
  constexpr std::string_view kTarget = ".target sm_";
  const size_t number = ptx.find(kTarget) + kTarget.size();
  size_t digits = 0;
  if (std::stoul(ptx.substr(number, 4), &digits) > arch) ptx.replace(number, digits, std::to_string(arch));
  return ptx;
}

std::string resultChange(const ir::Module& before, const ir::Module& after, const passes::PassOptions& options,
                         unsigned inputs) {
  const equivalence::CheckOptions check{.inputs = inputs,
                                        .assumedAlignment = options.assumedAlignment,
                                        .relaxedNans = options.relaxedNans,
                                        .prove = false};
  std::string problems;
  for (const auto& verdict : equivalence::check(before, after, check)) {
    if (!verdict.holds()) problems += verdict.text();
  }
  return problems;
}

std::string behaviourChange(const std::string& before, const std::string& after, const passes::PassOptions& options,
                            unsigned inputs) {
  const auto a = grammar::read(before);
  const auto b = grammar::read(after);
  const std::string problems = resultChange(*a, *b, options, inputs);
  return problems.empty() ? newDependence(*a, *b, inputs / 10) : problems;
}

std::string newDependence(const ir::Module& before, const ir::Module& after, unsigned inputs) {
  const ir::Layout layout({&before, &after});
  ir::Interpreter left(before, layout);
  ir::Interpreter right(after, layout);
  for (size_t index = 0; index < before.functions.size(); ++index) {
    const ir::Function& function = before.functions[index];
    if (!function.hasBody()) continue;
    const equivalence::Inputs source(before, function, 32);
    ir::Launch launch = source.make(0, false);
    launch.stepLimit = 50'000;
    std::map<uint64_t, uint64_t> footprints;
    for (unsigned seed = 0; seed < inputs; ++seed) {
      launch.memory = source.make(seed, false).memory;
      const ir::Trace old = left.run(function, launch);
      if (old.ending != ir::Trace::Ending::Returned || old.definedEvents) continue;
      const uint64_t footprint = right.run(after.functions.at(index), launch).footprint;
      if (footprints.try_emplace(old.footprint, footprint).first->second == footprint) continue;
      return fmt::format("in {}, a branch or an address newly depends on data\n", function.name);
    }
  }
  return {};
}

std::string assemblyProblem(const std::string& before, const std::string& after) {
  const std::array modules{grammar::read(before), grammar::read(after)};
  const auto mayFuse = [&](unsigned mostLaneBits) {
    return hasUnroundedProduct(*modules[0], mostLaneBits) || hasUnroundedProduct(*modules[1], mostLaneBits);
  };
  const driver::Ptxas ptxas = ptxasFor(before);
  try {
    (void)ptxas.assemble(after);
  } catch (const driver::AssemblyError& error) {
    return fmt::format("refused: {}\n", error.what());
  }
  if (before == after || !mayFuse(64)) return {};
  const int old = countFused(ptxas, before, mayFuse(16));
  const int now = countFused(ptxas, after, mayFuse(16));
  return old == now ? "" : fmt::format("fusion: the SASS had {} fused multiply-adds, and now has {}\n", old, now);
}

std::string secondRunChange(const driver::Result& result, const driver::Options& options) {
  if (result.counts().contains("pipeline.unsettled")) return "the passes do not settle\n";
  const std::string again = driver::optimize(result.text, options).text;
  return again == result.text ? "" : "a second run changes the output to\n" + again;
}

std::string rewriteProblems(const std::string& before, const driver::Result& result, const driver::Options& options) {
  return behaviourChange(before, result.text, options.passOptions) + secondRunChange(result, options) +
         assemblyProblem(before, result.text);
}

}  // namespace ptxopt::tests
