#include "passes/carry/resynthesize.h"

#include <deque>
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

size_t termsOf(const Netlist& netlist) {
  size_t terms = 0;
  for (const Node& node : netlist.nodes) {
    for (const Addend& addend : node.addends) terms += static_cast<size_t>(addend.coefficient);
  }
  return terms;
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

bool hasProducts(const Node& node) { return std::ranges::any_of(node.addends, &Addend::isProduct); }

bool complementsBesideProducts(const Netlist& netlist) {
  return std::ranges::any_of(netlist.nodes, [](const Node& node) {
    return hasProducts(node) && std::ranges::any_of(node.addends, [](const Addend& at) { return at.a.inverted; });
  });
}

// One way to read the code.
class Attempt {
 public:
  Attempt(const Problem& problem, Reading reading, bool expandsOnes)
      : problem_(problem), lifter_(algebra_, expandsOnes), given_(problem.code.widths.size()) {
    for (const auto& [reg, known, release] : problem.inputs) {
      const Content& content = given_[reg] = lifter_.input(problem.code.widths[reg], known.max, known.zeros);
      if (content.words.empty()) inputs_[content.bit.column()] = {.reg = reg, .word = 0, .release = release};
      for (unsigned word = 0; word < content.words.size(); ++word) {
        inputs_[content.words[word].column()] = {.reg = reg, .word = word, .release = release};
      }
    }
    contents_ = given_;
    liftedStatements_ = lifter_.run(problem.code, contents_, reading);
  }

  [[nodiscard]] bool isOvergrown() const { return algebra_.isOvergrown(); }
  [[nodiscard]] size_t liftedStatements() const { return liftedStatements_; }
  [[nodiscard]] bool addsShifts() const { return lifter_.addsShifts(); }
  [[nodiscard]] ir::Cost costOfInput() const {
    return estimate(problem_.code, problem_.outputs, algebra_, contents_, problem_.arch);
  }
  [[nodiscard]] ir::Cost costOf(const Lowered& lowered) const {
    return estimate(lowered.code, lowered.outputs, algebra_, {}, problem_.arch);
  }

  // The shapes that are worth lowering.
  std::vector<Netlist> netlists() {
    if (isOvergrown()) return {};
    std::vector<Wanted> wanted;
    for (const ir::RegisterId output : problem_.outputs) {
      const Content& content = contents_[output];
      if (content.words.empty()) wanted.emplace_back(content.bit);
      wanted.insert(wanted.end(), content.words.begin(), content.words.end());
    }
    std::vector<Netlist> all;
    addShapes(collect(algebra_, wanted, {}), all);
    // What several sums contain may be cheaper to add up once, as the program did.
    const std::vector<Word>& shared = lifter_.sharedAddends();
    const size_t statements = problem_.code.statements.size();
    if (!shared.empty() && (statements <= kSmallRegion || repeatsProducts(all.front()))) {
      addShapes(collect(algebra_, wanted, shared), all);
    }
    std::erase_if(all, [&](const Netlist& netlist) { return termsOf(netlist) > kMaxTermsPerStatement * statements; });
    return all;
  }

  [[nodiscard]] Lowered lowered(const Netlist& netlist, Order order) const {
    const Frame frame{.widths = problem_.code.widths,
                      .inputs = inputs_,
                      .outputs = problem_.places,
                      .mnemonics = problem_.mnemonics,
                      .target = problem_.target};
    return lower(netlist, frame, order);
  }

  bool isProved(const Lowered& lowered) {
    if (!readsInputsInTime(lowered) || !keepsChainsWhole(lowered)) return false;
    std::vector<Content> contents = given_;
    contents.resize(lowered.code.widths.size());
    if (lifter_.run(lowered.code, contents, Reading::Literal) != lowered.code.statements.size()) return false;
    return std::ranges::equal(lowered.outputs, problem_.outputs,
                              [&](ir::RegisterId now, ir::RegisterId old) { return contents[now] == contents_[old]; });
  }

 private:
  static void addShapes(const Netlist& netlist, std::vector<Netlist>& all) {
    const size_t plain = all.size();
    all.push_back(shaped(netlist, {}));
    if (subtractsBits(all[plain])) all.push_back(shaped(netlist, {.usesMasks = true}));
    if (complementsBesideProducts(all[plain])) all.push_back(shaped(netlist, {.subtractsProducts = true}));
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
  Algebra algebra_;
  Lifter lifter_;
  std::vector<Content> given_;
  std::map<ColumnId, InputPlace> inputs_;
  std::vector<Content> contents_;  // What the input leaves in its registers.
  size_t liftedStatements_ = 0;
};

struct Candidate {
  Attempt* attempt;
  const Netlist* netlist;
  Lowered lowered;
  ir::Cost cost;
};

double rankOf(const Candidate& candidate) { return rank(candidate.cost); }

class Search {
 public:
  explicit Search(const Problem& problem) : problem_(problem) {}

  Solution run() {
    const Attempt& plain = attempts_.emplace_back(problem_, Reading::Loose, false);
    Solution solution{.liftedStatements = plain.liftedStatements()};
    if (plain.isOvergrown()) {
      solution.status = Status::TooLarge;
      return solution;
    }
    solution.before = plain.costOfInput();
    if (multipliesByOnes(problem_.code)) attempts_.emplace_back(problem_, Reading::Loose, true);
    if (plain.addsShifts()) attempts_.emplace_back(problem_, Reading::Scaled, false);
    for (Attempt& attempt : attempts_) {
      for (Netlist& netlist : attempt.netlists()) {
        offer(attempt, netlists_.emplace_back(std::move(netlist)), Order::ProductsFirst);
      }
    }
    if (candidates_.empty()) return solution;
    // The order seldom decides which netlist is best.
    const Candidate& best = *std::ranges::min_element(candidates_, {}, rankOf);
    if (best.cost.multiplies > 0) offer(*best.attempt, *best.netlist, Order::ColumnByColumn);
    choose(solution);
    return solution;
  }

 private:
  void offer(Attempt& attempt, const Netlist& netlist, Order order) {
    const auto add = [&](Lowered lowered) {
      const ir::Cost cost = attempt.costOf(lowered);
      candidates_.push_back({.attempt = &attempt, .netlist = &netlist, .lowered = std::move(lowered), .cost = cost});
    };
    Lowered lowered = attempt.lowered(netlist, order);
    if (addsInPairs(problem_.arch) && problem_.target.supports(ir::gates::kCarry64)) {
      add(inPairs(lowered, problem_.mnemonics));
    }
    add(std::move(lowered));
  }

  // The best candidate that pays and is proved.
  void choose(Solution& solution) {
    std::ranges::stable_sort(candidates_, {}, rankOf);
    solution.after = candidates_.front().cost;
    std::erase_if(candidates_, [&](const Candidate& candidate) { return !pays(solution.before, candidate.cost); });
    for (Candidate& candidate : candidates_ | std::views::drop(problem_.runnerUp)) {
      solution.status = candidate.attempt->isProved(candidate.lowered) ? Status::Proved : Status::Unproved;
      if (solution.status == Status::Unproved) continue;
      solution.lowered = std::move(candidate.lowered);
      solution.after = candidate.cost;
      return;
    }
  }

  const Problem& problem_;
  std::deque<Attempt> attempts_;
  std::deque<Netlist> netlists_;
  std::vector<Candidate> candidates_;
};

}  // namespace

Solution resynthesize(const Problem& problem) { return Search(problem).run(); }

}  // namespace ptxopt::passes::carry
