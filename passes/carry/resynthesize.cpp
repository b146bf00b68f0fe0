#include "passes/carry/resynthesize.h"

#include <ranges>
#include <set>

#include "passes/carry/collect.h"
#include "passes/carry/estimate.h"
#include "passes/carry/instructions.h"
#include "passes/carry/respell.h"
#include "passes/carry/shape.h"

namespace ptxopt::passes::carry {
namespace {

using Status = Solution::Status;

// The estimate errs, and ptxas answers any change with a different schedule, so a small gain is none.
constexpr double kLeastSaving = 1.5;
// Products need register pairs, and with them moves that the estimate does not see.
constexpr double kLeastSavingWithProducts = 3.5;
constexpr double kLeastShareSaved = 0.06;

// Beyond this a candidate cannot win, and is not worth lowering.
constexpr size_t kMaxTermsPerStatement = 8;

constexpr size_t kSmallRegion = 150;

// A multiply counts twice, since fewer instructions with more multiplies can be slower.
double load(const ir::Cost& cost) { return cost.instructions + cost.multiplies; }

// Among candidates that pay, the count of instructions matters most.
double rank(const ir::Cost& cost) { return cost.instructions + (cost.multiplies / 4); }

bool pays(const ir::Cost& before, const ir::Cost& after) {
  const double saving = before.instructions - after.instructions;
  const double least = after.multiplies > 0 ? kLeastSavingWithProducts : kLeastSaving;
  return saving >= std::max(least, kLeastShareSaved * before.instructions) && load(after) < load(before);
}

bool multipliesByOnes(const Code& code) {
  return std::ranges::any_of(code.statements, [](const ir::Statement& statement) {
    const bool multiplies =
        statement.is(ir::Opcode::Mul) || statement.is(ir::Opcode::Mad) || statement.is(ir::Opcode::Madc);
    const auto hasOnes = [](const ir::Operand& factor) {
      return factor.isImmediate() && ((factor.bits & kWordMax) == kWordMax || factor.bits >> 32 == kWordMax);
    };
    return multiplies && (hasOnes(statement.operands[1]) || hasOnes(statement.operands[2]));
  });
}

bool repeatsProducts(const Netlist& netlist) {
  std::set<std::pair<Ref, Ref>> products;
  for (const Node& node : netlist.nodes) {
    for (const Addend& addend : node.addends) {
      if (addend.isProduct() && (addend.coefficient > 1 || !products.emplace(addend.a, addend.b).second)) return true;
    }
  }
  return false;
}

bool subtractsBits(const Netlist& netlist) {
  return std::ranges::any_of(netlist.nodes, [&](const Node& node) {
    return std::ranges::any_of(
        node.addends, [&](const Addend& addend) { return addend.a.inverted && netlist.nodes[addend.a.node].isBit; });
  });
}

// The lifter takes it that a carry comes from the same family, and that nothing runs in between.
bool keepsChainsWhole(const Lowered& lowered) {
  std::optional<std::pair<ir::Position, bool>> inFlag;
  for (size_t index = 0; index < lowered.positions.size(); ++index) {
    const ir::Statement& statement = lowered.code.statements[index];
    const std::pair here(lowered.positions[index], subtracts(statement));
    if (statement.mnemonic->readsCarry && inFlag != here) return false;
    if (statement.mnemonic->writesCarry) inFlag = here;
  }
  return true;
}

class Attempt;

struct Candidate {
  Lowered lowered;
  ir::Cost cost;
  Attempt* attempt;
};

// One way to read the code, and the candidates that follow from it.
class Attempt {
 public:
  Attempt(const Problem& problem, bool expandsOnes, std::vector<Candidate>& candidates)
      : problem_(problem), candidates_(candidates), lifter_(algebra_, expandsOnes), given_(problem.code.widths.size()) {
    for (const auto& [reg, known, release] : problem.inputs) {
      const Content& content = given_[reg] = lifter_.input(problem.code.widths[reg], known.max, known.zeros);
      if (content.words.empty()) inputs_[content.bit.column()] = {.reg = reg, .word = 0, .release = release};
      for (unsigned word = 0; word < content.words.size(); ++word) {
        inputs_[content.words[word].column()] = {.reg = reg, .word = word, .release = release};
      }
    }
  }

  Solution search() {
    std::vector<Content> contents = given_;
    Solution solution{.liftedStatements = lifter_.run(problem_.code, contents)};
    if (algebra_.isOvergrown()) {
      solution.status = Status::TooLarge;
      return solution;
    }
    solution.before = estimate(problem_.code, problem_.outputs, algebra_, contents, problem_.arch);

    std::vector<Wanted> wanted;
    for (const ir::RegisterId output : problem_.outputs) {
      const Content& content = expected_.emplace_back(contents[output]);
      if (content.words.empty()) wanted.emplace_back(content.bit);
      wanted.insert(wanted.end(), content.words.begin(), content.words.end());
    }
    // What several sums contain may be cheaper to add up once, as the program did.
    const bool repeatsProducts = offer(collect(algebra_, wanted, {}));
    const std::vector<Word> shared = lifter_.sharedAddends();
    if (!shared.empty() && (repeatsProducts || problem_.code.statements.size() <= kSmallRegion))
      offer(collect(algebra_, wanted, shared));
    return solution;
  }

  bool isProved(const Lowered& lowered) {
    if (!readsInputsInTime(lowered) || !keepsChainsWhole(lowered)) return false;
    std::vector<Content> contents = given_;
    contents.resize(lowered.code.widths.size());
    if (lifter_.run(lowered.code, contents, Reading::Literal) != lowered.code.statements.size()) return false;
    return std::ranges::equal(lowered.outputs, expected_, {}, [&](ir::RegisterId output) { return contents[output]; });
  }

 private:
  // Returns whether products are repeated.
  bool offer(const Netlist& netlist) {
    const Netlist plain = shaped(netlist, false);
    add(plain);
    if (subtractsBits(plain)) add(shaped(netlist, true));
    return repeatsProducts(plain);
  }

  void add(const Netlist& netlist) {
    size_t terms = 0;
    for (const Node& node : netlist.nodes) {
      for (const Addend& addend : node.addends) terms += static_cast<size_t>(addend.coefficient);
    }
    if (terms > kMaxTermsPerStatement * problem_.code.statements.size()) return;
    Lowered lowered =
        lower(netlist, problem_.code.widths, inputs_, problem_.places, problem_.mnemonics, problem_.target);
    if (addsInPairs(problem_.arch) && problem_.target.supports(ir::gates::kCarry64)) {
      add(inPairs(lowered, problem_.mnemonics));
    }
    add(std::move(lowered));
  }

  void add(Lowered lowered) {
    const ir::Cost cost = estimate(lowered.code, lowered.outputs, algebra_, {}, problem_.arch);
    candidates_.push_back({.lowered = std::move(lowered), .cost = cost, .attempt = this});
  }

  [[nodiscard]] bool readsInputsInTime(const Lowered& lowered) const {
    std::vector<ir::Position> releases(lowered.code.widths.size());
    for (const Problem::Input& input : problem_.inputs) releases[input.reg] = input.release;
    for (size_t index = 0; index < lowered.positions.size(); ++index) {
      for (const ir::Operand& operand : lowered.code.statements[index].operands) {
        if (operand.isRegister() && releases[operand.id] > lowered.positions[index]) return false;
      }
    }
    return true;
  }

  const Problem& problem_;
  std::vector<Candidate>& candidates_;
  Algebra algebra_;
  Lifter lifter_;
  std::vector<Content> given_;
  std::map<ColumnId, InputPlace> inputs_;
  std::vector<Content> expected_;
};

}  // namespace

Solution resynthesize(const Problem& problem) {
  std::vector<Candidate> candidates;
  Attempt plain(problem, false, candidates);
  Solution solution = plain.search();
  if (solution.status == Status::TooLarge) return solution;
  std::optional<Attempt> expanded;
  if (multipliesByOnes(problem.code)) expanded.emplace(problem, true, candidates).search();

  std::erase_if(candidates, [&](const Candidate& candidate) { return !pays(solution.before, candidate.cost); });
  std::ranges::stable_sort(candidates, {}, [](const Candidate& candidate) { return rank(candidate.cost); });
  for (Candidate& candidate : candidates | std::views::drop(problem.runnerUp)) {
    solution.status = candidate.attempt->isProved(candidate.lowered) ? Status::Proved : Status::Unproved;
    if (solution.status == Status::Unproved) continue;
    solution.lowered = std::move(candidate.lowered);
    solution.after = candidate.cost;
    break;
  }
  return solution;
}

}  // namespace ptxopt::passes::carry
