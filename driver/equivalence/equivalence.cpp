#include "driver/equivalence/equivalence.h"

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <map>

#include "driver/equivalence/difference.h"
#include "driver/equivalence/inputs.h"
#include "driver/equivalence/prover.h"

namespace ptxopt::equivalence {
namespace {

using Ending = ir::Trace::Ending;
using Kind = Verdict::Kind;

// B may take this many times the limit, where A ended within it.
constexpr uint64_t kSlowdown = 50;
// After this many runs that do not end, integer arguments stay small; after ten times as many, testing stops.
constexpr unsigned kEndlessRuns = 2;
constexpr uint64_t kLayoutShift = 0x0123'0000;
constexpr uint64_t kGarbageTrials = 24;  // An unwritten predicate shows in every other one.

std::vector<uint64_t> signature(const ir::Function& function) {
  std::vector<uint64_t> sizes{function.isKernel ? 1U : 0U};
  for (const auto* variables : {&function.parameters, &function.results}) {
    sizes.push_back(variables->size());
    for (const ir::Variable* variable : *variables) sizes.push_back(variable->size);
  }
  for (const auto* registers : {&function.registerParameters, &function.registerResults}) {
    sizes.push_back(registers->size());
    for (const ir::RegisterId id : *registers) sizes.push_back(ir::bitWidth(function.typeOf(id)));
  }
  return sizes;
}

class Checker {
 public:
  Checker(const ir::Module& a, const ir::Module& b, const CheckOptions& options)
      : a_(a), options_(options), layout_({&a, &b}), left_(a, layout_), right_(b, layout_) {}

  [[nodiscard]] const ir::Layout& layout() const { return layout_; }

  Verdict test(const ir::Function& a, const ir::Function& b) {
    const Inputs inputs(a_, a, options_.assumedAlignment);
    Verdict verdict{.function = std::string(a.name)};
    unsigned endless = 0;
    for (uint64_t trial = 0; verdict.inputs < options_.inputs && trial < uint64_t{4} * options_.inputs; ++trial) {
      ir::Launch launch = inputs.make(ir::mix(options_.seed, trial), trial % 3 == 2 && endless < kEndlessRuns);
      launch.stepLimit = options_.stepLimit;
      const ir::Trace expected = left_.run(a, launch);
      if (expected.ending > Ending::Trapped) {
        verdict.detail = "no input was found on which A is defined: " + expected.problem;
        if (expected.ending == Ending::StepLimit && ++endless == 10 * kEndlessRuns) break;
        continue;
      }
      launch.stepLimit *= kSlowdown;
      const ir::Trace actual = right_.run(b, launch);
      if (actual.ending >= Ending::StepLimit) return {.function = verdict.function, .detail = "B: " + actual.problem};
      if (auto difference = firstDifference(expected, actual, layout_, options_.relaxedNans)) {
        if (dependsOnGarbage(a, launch, expected, *difference)) {
          verdict.detail = "the results of A depend on registers or local memory that it never wrote";
          continue;
        }
        if (pagesOutsideVariables(a, launch, 0) != pagesOutsideVariables(a, launch, kLayoutShift)) {
          verdict.detail = "A follows a pointer far out of its variable";
          continue;
        }
        verdict.kind = Kind::Differs;
        verdict.detail = std::move(difference->text);
        verdict.input = describeInput(left_, a, launch, layout_);
        return verdict;
      }
      verdict.kind = Kind::Tested;
      ++verdict.inputs;
    }
    return verdict;
  }

 private:
  // A generic pointer that strays from a variable is undefined, and shows by moving with the variable.
  [[nodiscard]] std::vector<uint64_t> pagesOutsideVariables(const ir::Function& a, const ir::Launch& launch,
                                                            uint64_t shift) const {
    const ir::Layout layout({&a_}, shift);
    std::vector<uint64_t> pages;
    ir::Launch watched = launch;
    watched.memory = [&](uint64_t address, uint64_t epoch, std::span<uint8_t, ir::kPageBytes> page) {
      if (layout.near(address) == nullptr) pages.push_back(address);
      launch.memory(layout.near(address) == nullptr ? address : address - shift, epoch, page);
    };
    ir::Interpreter(a_, layout).run(a, watched);
    return pages;
  }

  bool dependsOnGarbage(const ir::Function& a, ir::Launch launch, const ir::Trace& expected,
                        const Difference& difference) {
    launch.stepLimit = options_.stepLimit;
    for (launch.garbage = 1; launch.garbage <= kGarbageTrials; ++launch.garbage) {
      if (!difference.recursIn(expected, left_.run(a, launch))) return true;
    }
    return false;
  }

  const ir::Module& a_;
  const CheckOptions& options_;
  ir::Layout layout_;
  ir::Interpreter left_;
  ir::Interpreter right_;
};

}  // namespace

std::string Verdict::text() const {
  switch (kind) {
    case Kind::Proved: return function + ": proved\n";
    case Kind::Tested: return fmt::format("{}: tested ({} inputs)\n", function, inputs);
    case Kind::Differs: return fmt::format("{}: differs: {}\n{}", function, detail, input);
    default: return fmt::format("{}: unknown: {}\n", function, detail);
  }
}

std::vector<Verdict> check(const ir::Module& a, const ir::Module& b, const CheckOptions& options) {
  std::map<std::string_view, const ir::Function*> unmatched;
  for (const ir::Function& function : b.functions) {
    if (function.hasBody()) unmatched[function.name] = &function;
  }
  std::vector<Verdict> verdicts;
  std::vector<Pair> pairs;
  std::vector<size_t> places;  // Of the pairs' verdicts.
  const auto unknown = [&](std::string_view name, const char* reason) {
    verdicts.push_back({.function = std::string(name), .detail = reason});
  };
  for (const ir::Function& function : a.functions) {
    if (!function.hasBody()) continue;
    const auto other = unmatched.extract(function.name);
    if (other.empty()) {
      unknown(function.name, "B does not define it");
    } else if (signature(function) != signature(*other.mapped())) {
      unknown(function.name, "its parameters are not the same in A and B");
    } else {
      pairs.push_back({.a = &function, .b = other.mapped()});
      places.push_back(verdicts.size());
      verdicts.push_back({.function = std::string(function.name), .kind = Kind::Proved});
    }
  }
  for (const auto& [name, function] : unmatched) unknown(name, "A does not define it");

  Checker checker(a, b, options);
  const auto proved = options.prove ? prove(a, b, checker.layout(), pairs) : std::set<std::string_view>();
  for (size_t index = 0; index < pairs.size(); ++index) {
    const auto [left, right] = pairs[index];
    if (!proved.contains(left->name)) verdicts[places[index]] = checker.test(*left, *right);
  }
  return verdicts;
}

}  // namespace ptxopt::equivalence
