// A column of the algebra names every term of its sum, however the program built it. Here each is taken apart again
// into the fewest things that are at hand: products, opaque words, and the digits and carries of earlier columns.
#include "passes/carry/collect.h"

#include <cstdlib>

#include "passes/carry/bitwise.h"

namespace ptxopt::passes::carry {
namespace {

class Collector {
 public:
  explicit Collector(Algebra& algebra) : algebra_(algebra) {}

  Netlist run(std::span<const Wanted> outputs, std::span<const Word> reusable) {
    std::vector<ColumnId> roots;
    for (const Wanted& wanted : outputs) roots.push_back(std::visit([](auto value) { return value.column(); }, wanted));
    for (const Word word : reusable) roots.push_back(word.column());
    // Oldest first, so that a column finds those inside it, and nothing recurses far.
    const std::vector<ColumnId> columns = reachableFrom(std::move(roots));
    for (const ColumnId column : columns) {
      if (const Form& sum = *algebra_.column(column).sum; !sum.isConstant()) {
        successors_.try_emplace(sum.lead().atom, column);
      }
    }
    for (const ColumnId column : columns) {
      refOf(Word{2 * column});
      // A digit that turned out to be a constant or a choice needs no sum, but its carry still does.
      if (algebra_.column(column).carry == Form::of(kCarryAtom + column) && !planned_.contains(column)) {
        plan(column, false);
      }
    }
    for (const Wanted& wanted : outputs) {
      netlist_.outputs.push_back(std::visit([&](auto value) { return refOf(value); }, wanted));
    }
    return std::move(netlist_);
  }

 private:
  struct Planned {
    NodeId node;
    Form carry;  // Of the column as it was taken apart, which is less than the algebra's by its digits' carries.
  };

  static std::array<uint32_t, 3> operandIds(const Application& application) {
    switch (application.operation) {
      case Operation::Input: return {};
      case Operation::Select: return {application.a, application.b, application.c};
      default: return {application.a, application.b};
    }
  }

  std::vector<ColumnId> reachableFrom(std::vector<ColumnId> work) {
    std::vector<bool> seen(algebra_.columnCount());
    std::vector<ColumnId> columns;
    const auto reach = [&](ColumnId column) {
      if (!seen[column]) work.push_back(column);
    };
    while (!work.empty()) {
      const ColumnId id = work.back();
      work.pop_back();
      if (seen[id]) continue;
      seen[id] = true;
      columns.push_back(id);
      for (const Form* form : {algebra_.column(id).sum, &algebra_.column(id).carry}) {
        for (const Term& term : form->terms) {
          if (isCarry(term.atom)) {
            reach(Algebra::sourceOfCarry(term.atom));
            continue;
          }
          reach(algebra_.columnOfAtom(term.atom));
          for (const uint32_t operand : operandIds(algebra_.application(term.atom))) reach(Word{operand}.column());
        }
      }
    }
    std::ranges::sort(columns);
    return columns;
  }

  NodeId add(Node node) {
    netlist_.nodes.push_back(std::move(node));
    return static_cast<NodeId>(netlist_.nodes.size() - 1);
  }

  Ref refOf(Word word) {
    if (const auto known = words_.find(word.id); known != words_.end()) return known->second;
    Ref ref;
    const Range range = algebra_.rangeOf(word);
    if (range.isConstant()) {
      ref.node = add({.kind = Node::Kind::Constant, .range = range, .constant = static_cast<int64_t>(range.min)});
    } else if (const auto choice = asLinearChoice(algebra_, word)) {
      ref.node = add({.kind = Node::Kind::Operation,
                      .range = range,
                      .operation = Operation::Select,
                      .operands = {refOf(choice->ifTrue), refOf(choice->ifFalse), refOf(choice->condition)}});
    } else if (word.isComplement()) {
      ref = {.node = refOf(Word{word.id ^ 1}).node, .inverted = true};
    } else {
      ref.node = plan(word.column(), false);
    }
    return words_[word.id] = ref;
  }

  Ref refOf(Bit bit) {
    if (!bits_.contains(bit.column())) {
      const NodeId node =
          bit.column() == 0 ? add({.kind = Node::Kind::Constant, .isBit = true}) : plan(bit.column(), true);
      bits_[bit.column()] = node;
    }
    return {.node = bits_[bit.column()], .inverted = bit.isNegation()};
  }

  NodeId plan(ColumnId id, bool isBit) {
    Node node{.isBit = isBit, .range = isBit ? Range{0, 1} : algebra_.column(id).digitRange};
    const Application* application = algebra_.applicationOf(id);
    if (application == nullptr) return planSum(id, std::move(node));

    node.kind = Node::Kind::Operation;
    node.operation = application->operation;
    switch (application->operation) {
      case Operation::Input:
        node.kind = Node::Kind::Input;
        node.constant = id;
        break;
      case Operation::BitOr:
      case Operation::BitXor: node.operands = {refOf(Bit{application->a}), refOf(Bit{application->b})}; break;
      case Operation::Select:
        node.operands = {refOf(Word{application->a}), refOf(Word{application->b}), refOf(Bit{application->c})};
        break;
      default:
        node.operands = {refOf(Word{application->a}), refOf(Word{application->b})};
        node.constant = application->c;
    }
    return add(std::move(node));
  }

  // Roughly the instructions that it takes to add the terms.
  [[nodiscard]] static int64_t weight(const Form& form) {
    int64_t total = 0;
    for (const Term& term : form.terms) total += int64_t{std::abs(term.coefficient)} * (isCarry(term.atom) ? 3 : 2);
    return total;
  }

  // Takes `multiple` times a column's digit out of a form, or else its lead term.
  struct Step {
    ColumnId digit = ir::kNone;
    int32_t multiple = 0;
    Form rest;
    int64_t weight = 0;  // Of what it takes.
    bool hadRivals = false;
    bool isClean = false;  // It only takes terms away.
  };

  [[nodiscard]] Step takeLead(const Form& form) const {
    const Term lead = form.lead();
    Step step{.multiple = lead.coefficient, .rest = form, .weight = 2 * int64_t{std::abs(lead.coefficient)}};
    const auto source = isCarry(lead.atom) ? planned_.find(Algebra::sourceOfCarry(lead.atom)) : planned_.end();
    if (source != planned_.end()) {
      step.rest.add(source->second.carry, -lead.coefficient);
    } else {
      step.rest.terms.pop_back();
    }
    return step;
  }

  // Of the earlier columns with the same lead, the one that leaves the least.
  [[nodiscard]] std::optional<Step> takeDigit(const Form& form) const {
    std::optional<Step> best;
    const auto candidates = columnsByLead_.find(form.lead().atom);
    if (candidates == columnsByLead_.end()) return best;
    for (const ColumnId candidate : candidates->second) {
      const Form& sum = *algebra_.column(candidate).sum;
      if (form.lead().coefficient % sum.lead().coefficient != 0 || std::ranges::count(shunned_, candidate) > 0) {
        continue;
      }
      const int32_t multiple = form.lead().coefficient / sum.lead().coefficient;
      Step step{.digit = candidate, .multiple = multiple, .rest = form, .weight = (2 * std::abs(multiple)) - 1};
      step.rest.add(sum, -multiple);
      step.hadRivals = candidate != candidates->second.front();
      step.isClean = weight(step.rest) + (std::abs(multiple) * weight(sum)) == weight(form);
      if (!best || weight(step.rest) + step.weight < weight(best->rest) + best->weight) best = std::move(step);
    }
    return best;
  }

  // Terms that cancel by chance can make a wrong digit look good, so a doubtful choice is played out to the end.
  [[nodiscard]] Step nextStep(const Form& form, bool looksAhead) const {
    std::optional<Step> digit = takeDigit(form);
    if (digit && digit->isClean) return std::move(*digit);
    Step lead = takeLead(form);
    const auto total = [&](const Step& step) {
      return step.weight + (looksAhead ? weightTakenApart(step.rest) : weight(step.rest));
    };
    return digit && total(*digit) < total(lead) ? std::move(*digit) : lead;
  }

  [[nodiscard]] int64_t weightTakenApart(Form form) const {
    int64_t total = 0;
    while (!form.isConstant()) {
      Step step = nextStep(form, false);
      total += step.weight;
      form = std::move(step.rest);
    }
    return total;
  }

  Addend addendOf(const Term& term) {
    const Application& application = algebra_.application(term.atom);
    if (application.operation == Operation::Product) {
      return {.a = refOf(Word{application.a}), .b = refOf(Word{application.b}), .coefficient = term.coefficient};
    }
    const Word word{2 * algebra_.columnOfAtom(term.atom)};
    const Range range = algebra_.rangeOf(word);
    return {.a = range.min == 0 && range.max == 1 ? refOf(Bit{word.id}) : refOf(word), .coefficient = term.coefficient};
  }

  // A column as a list of steps.
  struct Recipe {
    std::vector<std::pair<Term, Step>> steps;  // With the lead that each took out.
    int64_t constant = 0;
    int64_t weight = 0;
    Form carry;
  };

  // Using a digit d of column N is exact by N = d + B * carry(N): the carry then shows up in the next column, where
  // it completes the next digit's sum.
  [[nodiscard]] Recipe takeApart(ColumnId id) const {
    Recipe recipe{.carry = algebra_.column(id).carry};
    Form rest = *algebra_.column(id).sum;
    while (!rest.isConstant()) {
      const Term lead = rest.lead();
      Step step = nextStep(rest, true);
      if (step.digit != ir::kNone) recipe.carry.add(algebra_.column(step.digit).carry, -step.multiple);
      recipe.weight += step.weight;
      rest = std::exchange(step.rest, {});
      recipe.steps.emplace_back(lead, std::move(step));
    }
    recipe.constant = rest.constant;
    return recipe;
  }

  // A digit whose terms are here by chance leaves its carry stranded in the next column, so look at that one too.
  Recipe bestRecipe(ColumnId id) {
    Recipe best = takeApart(id);
    const auto successor = successors_.find(kCarryAtom + id);
    if (successor == successors_.end()) return best;
    const auto total = [&](const Recipe& recipe) {
      Form next = *algebra_.column(successor->second).sum;
      next.add(recipe.carry, -next.lead().coefficient);
      return recipe.weight + weightTakenApart(std::move(next));
    };
    for (size_t index = 0; index < best.steps.size(); ++index) {
      const Step& step = best.steps[index].second;
      if (!step.hadRivals) continue;
      shunned_.push_back(step.digit);
      if (Recipe other = takeApart(id); total(other) < total(best)) {
        best = std::move(other);
        --index;
      } else {
        shunned_.pop_back();
      }
    }
    shunned_.clear();
    return best;
  }

  // Sharper than the algebra's where a few digits stand for many terms.
  [[nodiscard]] Range rangeOfTerms(const Node& column) const {
    const auto rangeOf = [&](const Ref& ref) {
      const Node& node = netlist_.nodes[ref.node];
      return ref.inverted ? node.rangeOfComplement() : node.range;
    };
    Range range{column.constant, column.constant};
    for (const Addend& addend : column.addends) {
      const Range a = rangeOf(addend.a);
      const Range b = addend.isProduct() ? rangeOf(addend.b) : Range{1, 1};
      range = range + Range{a.min * b.min, a.max * b.max}.times(addend.coefficient);
    }
    for (const Link& link : column.links) {
      range = range + netlist_.nodes[link.column].carryRange.times(link.coefficient);
    }
    return range;
  }

  NodeId planSum(ColumnId id, Node node) {
    const Column& column = algebra_.column(id);
    Recipe recipe = bestRecipe(id);
    for (const auto& [lead, step] : recipe.steps) {
      if (step.digit != ir::kNone) {
        node.addends.push_back({.a = {planned_.at(step.digit).node}, .coefficient = step.multiple});
      } else if (isCarry(lead.atom)) {
        node.links.push_back(
            {.column = planned_.at(Algebra::sourceOfCarry(lead.atom)).node, .coefficient = step.multiple});
      } else {
        node.addends.push_back(addendOf(lead));
      }
    }
    node.constant = recipe.constant;
    Form& carry = recipe.carry;
    if (node.isBit) return add(std::move(node));

    node.carryRange = algebra_.rangeOf(carry) & rangeOfTerms(node).shiftedRight(kWordBits);
    const NodeId nodeId = add(std::move(node));
    planned_.emplace(id, Planned{.node = nodeId, .carry = std::move(carry)});
    // A lone word plus a constant is no better to build on than the word.
    if (column.sum->terms.size() > 1 || isCarry(column.sum->lead().atom) ||
        netlist_.nodes[nodeId].addends[0].isProduct()) {
      columnsByLead_[column.sum->lead().atom].push_back(id);
    }
    return nodeId;
  }

  Algebra& algebra_;
  Netlist netlist_;
  boost::unordered_flat_map<uint32_t, Ref> words_;
  boost::unordered_flat_map<ColumnId, NodeId> bits_;
  boost::unordered_flat_map<ColumnId, Planned> planned_;
  boost::unordered_flat_map<AtomId, std::vector<ColumnId>> columnsByLead_;
  boost::unordered_flat_map<AtomId, ColumnId> successors_;  // The first column with that lead, planned or not.
  std::vector<ColumnId> shunned_;
};

}  // namespace

Netlist collect(Algebra& algebra, std::span<const Wanted> outputs, std::span<const Word> reusable) {
  return Collector(algebra).run(outputs, reusable);
}

}  // namespace ptxopt::passes::carry
