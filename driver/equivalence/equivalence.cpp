#include "driver/equivalence/equivalence.h"

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <map>
#include <set>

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
constexpr uint64_t kSlack = 0x0123'0000;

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

// The .alias directives, which the reader passes over.
std::string aliasesIn(const ir::Module& module) {
  const std::string& source = module.source;
  std::string aliases;
  for (size_t start = source.find(".alias"); start != std::string::npos; start = source.find(".alias", start + 1)) {
    aliases += source.substr(start, source.find(';', start) - start);
  }
  return aliases;
}

std::set<uint64_t> approximationsIn(const ir::Function& function) {
  std::set<uint64_t> found;
  for (const ir::Statement& statement : function.body) {
    if (statement.isInstruction() && (statement.has(ir::Modifier::Approx) || statement.has(ir::Modifier::Full))) {
      found.insert(ir::approximationOf(*statement.mnemonic));
    }
  }
  return found;
}

ir::Trace replaceableEventsOf(const ir::Trace& trace) {
  ir::Trace part;
  std::ranges::copy_if(trace.events, std::back_inserter(part.events),
                       [](const ir::Event& event) { return event.kind == ir::Event::Kind::Replaceable; });
  return part;
}

class Checker {
 public:
  Checker(const ir::Module& a, const ir::Module& b, const CheckOptions& options)
      : a_(a),
        aliasesDiffer_(aliasesIn(a) != aliasesIn(b)),
        options_(options),
        layout_({&a, &b}),
        spreadLayout_({&a, &b}, kSlack),
        left_(a, layout_),
        right_(b, layout_) {}

  [[nodiscard]] const ir::Layout& layout() const { return layout_; }

  // Why neither a proof nor a test could compare the two; empty if they can.
  [[nodiscard]] std::string obstacle(const ir::Function& a, const ir::Function& b) const {
    if (signature(a) != signature(b)) return "its parameters are not the same in A and B";
    for (const ir::Symbol& symbol : a.symbols) {
      if (aliasesDiffer_ && symbol.kind == ir::Symbol::Kind::Other) return "A and B have other .alias directives";
      if (symbol.variable != nullptr && hasUnreadDifference(*symbol.variable)) {
        return fmt::format("the initializers of {} differ, and are not understood", symbol.name);
      }
    }
    return {};
  }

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
      const auto difference = firstDifference(expected, actual, layout_, options_.relaxedNans);
      if (!difference && expected.definedEvents && expected.footprint != actual.footprint) {
        verdict.detail = "A takes a branch or an address from a register or local memory that it never wrote";
      } else if (!difference) {
        verdict.kind = Kind::Tested;
        ++verdict.inputs;
      } else if (reachIn(layout_, a, launch) != reachIn(spreadLayout_, a, launch)) {
        verdict.detail = "A follows a pointer out of its variable";
      } else {
        const std::string doubt = doubtAbout(a, b, expected, actual);
        return {.function = verdict.function,
                .kind = doubt.empty() ? Kind::Differs : Kind::Unknown,
                .detail = doubt.empty() ? *difference : doubt,
                .input = describeInput(left_, a, launch, layout_)};
      }
    }
    return verdict;
  }

 private:
  [[nodiscard]] const auto& declarationsOf(const ir::Variable& variable) const {
    return layout_.near(layout_.addressOf(variable))->declarations;
  }

  [[nodiscard]] bool hasUnreadDifference(const ir::Variable& variable) const {
    return std::ranges::any_of(declarationsOf(variable), [&](const auto& declaration) {
      const auto [module, other] = declaration;
      return !(variable.initializerKnown && other->initializerKnown) &&
             variable.declaration.in(a_.source) != other->declaration.in(module->source);
    });
  }

  // A variable that the other module lacks, unless it is the thread's own. Empty if the function names none.
  [[nodiscard]] std::string_view unmatchedVariableOf(const ir::Function& function) const {
    const auto symbol = std::ranges::find_if(function.symbols, [&](const ir::Symbol& named) {
      const ir::Variable* variable = named.variable;
      return variable != nullptr && variable->space != ir::Space::Local && variable->space != ir::Space::Param &&
             declarationsOf(*variable).size() == 1;
    });
    return symbol == function.symbols.end() ? "" : symbol->name;
  }

  // Why traces that differ need not mean that the functions do; empty if they must.
  [[nodiscard]] std::string doubtAbout(const ir::Function& a, const ir::Function& b, const ir::Trace& expected,
                                       const ir::Trace& actual) const {
    if (actual.ending >= Ending::StepLimit) return "B: " + actual.problem;
    if (const auto difference =
            firstDifference(replaceableEventsOf(expected), replaceableEventsOf(actual), layout_, false)) {
      return "they differ in an instruction that is not understood: " + *difference;
    }
    if (approximationsIn(a) != approximationsIn(b)) return "they differ in which approximate instructions they use";
    if (unmatchedVariableOf(a).empty() || unmatchedVariableOf(b).empty()) return {};
    return fmt::format("they differ unless {} of A is {} of B", unmatchedVariableOf(a), unmatchedVariableOf(b));
  }

  // How A ends, and the pages outside all variables that it touches. A pointer that strays from its variable is
  // undefined, and shows by changing one of the two when the variables move apart.
  [[nodiscard]] std::pair<Ending, std::vector<uint64_t>> reachIn(const ir::Layout& layout, const ir::Function& a,
                                                                 const ir::Launch& launch) const {
    std::vector<uint64_t> pages;
    ir::Launch watched = launch;
    watched.memory = [&](uint64_t address, uint64_t epoch, std::span<uint8_t, ir::kPageBytes> page) {
      if (const auto* placement = layout.near(address + ir::kPageBytes - 1)) {
        address += layout_.addressOf(*placement->declarations[0].second) - placement->address;
      } else {
        pages.push_back(address);
      }
      launch.memory(address, epoch, page);
    };
    const Ending ending = ir::Interpreter(a_, layout).run(a, watched).ending;
    return {ending, pages};
  }

  const ir::Module& a_;
  bool aliasesDiffer_;
  const CheckOptions& options_;
  ir::Layout layout_;
  ir::Layout spreadLayout_;
  ir::Interpreter left_;
  ir::Interpreter right_;
};

}  // namespace

std::string Verdict::text() const {
  switch (kind) {
    case Kind::Proved: return function + ": proved\n";
    case Kind::Tested: return fmt::format("{}: tested ({} inputs)\n", function, inputs);
    case Kind::Differs: return fmt::format("{}: differs: {}\n{}", function, detail, input);
    default: return fmt::format("{}: unknown: {}\n{}", function, detail, input);
  }
}

std::vector<Verdict> check(const ir::Module& a, const ir::Module& b, const CheckOptions& options) {
  std::map<std::string_view, const ir::Function*> unmatched;
  for (const ir::Function& function : b.functions) {
    if (function.hasBody()) unmatched[function.name] = &function;
  }
  Checker checker(a, b, options);
  std::vector<Verdict> verdicts;
  std::vector<Pair> pairs;
  std::vector<size_t> places;  // Of the pairs' verdicts.
  const auto unknown = [&](std::string_view name, std::string reason) {
    verdicts.push_back({.function = std::string(name), .detail = std::move(reason)});
  };
  for (const ir::Function& function : a.functions) {
    if (!function.hasBody()) continue;
    const auto other = unmatched.extract(function.name);
    if (other.empty()) {
      unknown(function.name, "B does not define it");
    } else if (std::string obstacle = checker.obstacle(function, *other.mapped()); !obstacle.empty()) {
      unknown(function.name, std::move(obstacle));
    } else {
      pairs.push_back({.a = &function, .b = other.mapped()});
      places.push_back(verdicts.size());
      verdicts.push_back({.function = std::string(function.name), .kind = Kind::Proved});
    }
  }
  for (const auto& [name, function] : unmatched) unknown(name, "A does not define it");

  const auto proved = options.prove ? prove(a, b, checker.layout(), pairs) : std::set<std::string_view>();
  for (size_t index = 0; index < pairs.size(); ++index) {
    const auto [left, right] = pairs[index];
    if (!proved.contains(left->name)) verdicts[places[index]] = checker.test(*left, *right);
  }
  return verdicts;
}

}  // namespace ptxopt::equivalence
