#include "tests/fuzz/campaign.h"

#include <spdlog/fmt/fmt.h>

#include <algorithm>

#include "driver/equivalence/equivalence.h"
#include "driver/files.h"
#include "grammar/reader.h"
#include "tests/fuzz/generator.h"
#include "tests/fuzz/mutator.h"
#include "tests/support/case_file.h"
#include "tests/support/files.h"
#include "tests/support/rewrite.h"
#include "tests/support/workloads.h"

namespace ptxopt::tests {
namespace {

using equivalence::Random;
using equivalence::Verdict;

constexpr size_t kLargestOriginal = 12'000;

void choosePasses(Trial& trial, Random& random) {
  driver::Options& options = trial.options;
  options.verifyEach = true;
  if (options.passOptions.arch == 0) options.passOptions.arch = random.pick({75, 80, 90, 90, 100, 120});
  if (random.oneIn(8)) options.passOptions.assumedAlignment = 16;
  options.passes.assign(driver::allPasses().begin(), driver::allPasses().end());
  trial.hasDefaultPasses = random.oneIn(2);
  if (trial.hasDefaultPasses) return;
  for (size_t index = options.passes.size(); index > 1; --index) {
    std::swap(options.passes[index - 1], options.passes[random.below(index)]);
  }
  if (random.oneIn(2)) options.passes.resize(random.between(1, options.passes.size()));
}

bool assembles(const std::string& ptx) {
  try {
    (void)ptxasFor(ptx).assemble(ptx);
    return true;
  } catch (const driver::AssemblyError&) {
    return false;
  }
}

void examine(const Trial& trial, const ir::Module& before, Outcome& outcome) {
  const driver::Result result = driver::optimize(trial.ptx, trial.options);
  outcome.counts = result.counts();
  if (result.text == trial.ptx) return;
  const auto after = grammar::read(result.text);
  const passes::PassOptions& options = trial.options.passOptions;

  const equivalence::CheckOptions check{.inputs = 20,
                                        .stepLimit = 5000,
                                        .assumedAlignment = options.assumedAlignment,
                                        .relaxedNans = options.relaxedNans,
                                        .prove = false};
  for (const Verdict& verdict : equivalence::check(before, *after, check)) {
    outcome.compared |= verdict.holds();
    if (!verdict.input.empty()) {
      outcome.problem = "miscompiled: " + verdict.text();
      return;
    }
  }
  if (const std::string leak = newDependence(before, *after, 4); !leak.empty()) outcome.problem = "leak: " + leak;
  if (outcome.problem.empty() && trial.hasDefaultPasses && !secondRunChange(result, trial.options).empty()) {
    outcome.problem = "unsettled: a second run changes the output";
  }
  if (outcome.problem.empty() && trial.assembles) outcome.problem = assemblyProblem(trial.ptx, result.text);
}

std::string kindOf(const Outcome& outcome) { return outcome.problem.substr(0, outcome.problem.find(':')); }

}  // namespace

std::string Trial::directives() const {
  const passes::PassOptions& chosen = options.passOptions;
  std::string lines =
      fmt::format("// options: --arch=sm_{}{}", chosen.arch, chosen.relaxedNans ? " --relaxed-nans" : "");
  if (chosen.assumedAlignment != 0) lines += fmt::format(" --assume-aligned={}", chosen.assumedAlignment);
  for (size_t index = 0; !hasDefaultPasses && index < options.passes.size(); ++index) {
    lines += fmt::format("{}{}", index == 0 ? " --passes=" : ",", options.passes[index].name);
  }
  return lines + '\n';
}

Campaign::Campaign() {
  for (const auto& path : filesUnder(sourcePath("tests/cases"), ".ptx")) {
    const CaseFile file(path);
    // Under this option a mutant may show the bits of a NaN, which are then free to differ.
    if (!file.options.passOptions.relaxedNans) originals_.push_back({.ptx = file.ptx, .options = file.options});
  }
  for (const auto& path : filesUnder(sourcePath("tests/traps/kernels"), ".ptx")) {
    originals_.push_back({.ptx = driver::readFile(path)});
  }
  for (const Idiom& idiom : allIdioms()) {
    originals_.push_back({.ptx = driver::readFile(idiom.folder / "in.ptx"), .options = idiom.options});
  }
  std::erase_if(originals_, [](const Trial& original) { return original.ptx.size() > kLargestOriginal; });
}

Trial Campaign::trial(uint64_t seed) const {
  Random random(ir::mix(seed, 0));
  const bool isGenerated = !random.oneIn(3);
  Trial trial = isGenerated ? Trial{.ptx = generateProgram(seed)} : random.pick(originals_);
  choosePasses(trial, random);
  for (uint64_t count = random.between(isGenerated ? 0 : 1, 3); count > 0; --count) {
    try {
      std::string mutant = mutate(trial.ptx, random);
      grammar::read(mutant);
      trial.ptx = std::move(mutant);
    } catch (const grammar::ReadError&) {
      break;
    }
  }
  return trial;
}

Outcome run(const Trial& trial) {
  Outcome outcome;
  const auto before = grammar::read(trial.ptx);
  try {
    examine(trial, *before, outcome);
  } catch (const std::exception& error) {
    outcome.problem = fmt::format("exception: {}", error.what());
  }
  // A mutant need not be valid, and nothing is promised for one that is not.
  if (!outcome.problem.empty() && !assembles(trial.ptx)) return {};
  return outcome;
}

std::string shrink(const std::string& ptx, const std::function<bool(const std::string&)>& stillFails) {
  std::vector<std::string> lines = split(ptx, '\n');
  const auto textWithout = [&](size_t first, size_t count) {
    std::string text;
    for (size_t index = 0; index < lines.size(); ++index) {
      if (index < first || index >= first + count) text += lines[index] + '\n';
    }
    return text;
  };
  for (size_t before = 0; std::exchange(before, lines.size()) != lines.size();) {
    for (size_t count = 16; count > 0; count /= 2) {
      // From the end, since a line can go only after those that use its result.
      for (size_t end = lines.size(); end >= count; end -= count) {
        if (!stillFails(textWithout(end - count, count))) continue;
        const auto last = lines.begin() + static_cast<ptrdiff_t>(end);
        lines.erase(last - static_cast<ptrdiff_t>(count), last);
      }
    }
  }
  return textWithout(0, 0);
}

Trial shrink(Trial trial) {
  const std::string kind = kindOf(run(trial));
  trial.assembles = kind == "refused" || kind == "fusion";
  const auto stillFails = [&](const Trial& smaller) {
    try {
      return kindOf(run(smaller)) == kind;
    } catch (const grammar::ReadError&) {
      return false;
    }
  };
  trial.ptx = shrink(trial.ptx, [&](const std::string& ptx) {
    Trial smaller = trial;
    smaller.ptx = ptx;
    return stillFails(smaller);
  });
  for (size_t index = trial.options.passes.size(); index-- > 0;) {
    Trial fewer = trial;
    fewer.hasDefaultPasses = false;
    fewer.options.passes.erase(fewer.options.passes.begin() + static_cast<ptrdiff_t>(index));
    if (stillFails(fewer)) trial = std::move(fewer);
  }
  return trial;
}

}  // namespace ptxopt::tests
