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
    for (const ColumnId column : reachableFrom(std::move(roots))) refOf(Word{2 * column});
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

  // The digit of an earlier column that takes the lead term out of `rest` and leaves the least.
  std::optional<std::pair<ColumnId, int32_t>> bestDigit(const Form& rest, int64_t weightToBeat) {
    std::optional<std::pair<ColumnId, int32_t>> best;
    const auto candidates = columnsByLead_.find(rest.lead().atom);
    if (candidates == columnsByLead_.end()) return best;
    for (const ColumnId candidate : candidates->second) {
      const Form& sum = *algebra_.column(candidate).sum;
      if (rest.lead().coefficient % sum.lead().coefficient != 0) continue;
      const int32_t multiple = rest.lead().coefficient / sum.lead().coefficient;
      Form left = rest;
      left.add(sum, -multiple);
      if (const int64_t leftWeight = weight(left) + std::abs(multiple); leftWeight < weightToBeat) {
        weightToBeat = leftWeight;
        best = {candidate, multiple};
      }
    }
    return best;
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

  // Using a digit d of column N is exact by N = d + B * carry(N): the carry then shows up in the next column, where
  // it completes the next digit's sum.
  NodeId planSum(ColumnId id, Node node) {
    const Column& column = algebra_.column(id);
    Form rest = *column.sum;
    Form carry = column.carry;
    while (!rest.isConstant()) {
      const Term lead = rest.lead();
      Form withoutLead = rest;
      if (isCarry(lead.atom)) {
        withoutLead.add(planned_.at(Algebra::sourceOfCarry(lead.atom)).carry, -lead.coefficient);
      } else {
        withoutLead.terms.pop_back();
      }
      if (const auto digit = bestDigit(rest, weight(withoutLead) + (2 * int64_t{std::abs(lead.coefficient)}))) {
        const auto [source, multiple] = *digit;
        rest.add(*algebra_.column(source).sum, -multiple);
        carry.add(algebra_.column(source).carry, -multiple);
        node.addends.push_back({.a = {planned_.at(source).node}, .coefficient = multiple});
        continue;
      }
      if (isCarry(lead.atom)) {
        node.links.push_back(
            {.column = planned_.at(Algebra::sourceOfCarry(lead.atom)).node, .coefficient = lead.coefficient});
      } else {
        node.addends.push_back(addendOf(lead));
      }
      rest = std::move(withoutLead);
    }
    node.constant = rest.constant;
    if (node.isBit) return add(std::move(node));

    node.carryRange = algebra_.rangeOf(carry);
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
};

}  // namespace

Netlist collect(Algebra& algebra, std::span<const Wanted> outputs, std::span<const Word> reusable) {
  return Collector(algebra).run(outputs, reusable);
}

}  // namespace ptxopt::passes::carry
