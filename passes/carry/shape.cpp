// Each step moves value between a column and the one that takes its carry, B in the first for 1 in the second, or
// complements a whole sum. Neither changes a digit.
#include "passes/carry/shape.h"

#include <cstdlib>
#include <numeric>
#include <ranges>

namespace ptxopt::passes::carry {
namespace {

constexpr int64_t kBase = kWordMax + 1;
using ir::kNone;

class Shaper {
 public:
  Shaper(Netlist netlist, Shaping shaping) : shaping_(shaping), netlist_(std::move(netlist)), nodes_(netlist_.nodes) {}

  Netlist run() {
    renumber();
    orient();
    spellOutSharedCarries();
    renumber();
    if (shaping_.usesMasks) {
      cancelConstants();
      makeMasks();
    }
    separateNegativeProducts();
    renumber();
    complementNegativeTerms();
    return std::move(netlist_);
  }

 private:
  [[nodiscard]] NodeId size() const { return static_cast<NodeId>(nodes_.size()); }

  // The new node is ordered just before or after `neighbour`.
  NodeId addBeside(NodeId neighbour, int side, Node node) {
    ranks_.push_back(ranks_[neighbour] + side);
    nodes_.push_back(std::move(node));
    return size() - 1;
  }

  // Drops what is unused, and puts the rest in order.
  void renumber() {
    std::vector<NodeId> order;
    std::vector<NodeId> numbers(nodes_.size(), kNone);
    const auto reach = [&](NodeId id) {
      if (std::exchange(numbers[id], 0) == kNone) order.push_back(id);
    };
    for (const Ref& output : netlist_.outputs) reach(output.node);
    for (size_t index = 0; index < order.size(); ++index) {  // NOLINT(modernize-loop-convert): it grows.
      Node::forEachRef(nodes_[order[index]], [&](const Ref& ref) { reach(ref.node); });
      for (const Link& link : nodes_[order[index]].links) reach(link.column);
    }
    ranks_.resize(nodes_.size());
    std::ranges::sort(order, {}, [&](NodeId id) { return std::pair(ranks_[id], id); });
    for (NodeId number = 0; number < order.size(); ++number) numbers[order[number]] = number;

    std::vector<Node> nodes;
    nodes.reserve(order.size());
    ranks_.clear();
    for (const NodeId id : order) {
      Node& node = nodes.emplace_back(std::move(nodes_[id]));
      Node::forEachRef(node, [&](Ref& ref) { ref.node = numbers[ref.node]; });
      for (Link& link : node.links) link.column = numbers[link.column];
      if (node.next != kNone) node.next = numbers[node.next];
      ranks_.push_back(4 * std::ssize(ranks_));
    }
    for (Ref& output : netlist_.outputs) output.node = numbers[output.node];
    nodes_ = std::move(nodes);
  }

  // How much a column gains from staying as it is, against becoming its complement. A `not` on a digit and a
  // subtracted product cost instructions (firm); which way round the other terms are matters less (slight).
  struct Preference {
    int64_t firm = 0;
    int64_t slight = 0;
  };

  std::vector<Preference> preferences() {
    std::vector<Preference> all(nodes_.size());
    std::vector<bool> isRead(2 * nodes_.size());  // One `not` serves all readers.
    const auto readAsWord = [&](const Ref& ref) {
      if (!ref.exists() || nodes_[ref.node].isBit) return;
      auto seen = isRead[(2 * ref.node) + (ref.inverted ? 1 : 0)];
      if (!seen) all[ref.node].firm += ref.inverted ? -1 : 1;
      seen = true;
    };
    std::ranges::for_each(netlist_.outputs, readAsWord);
    for (NodeId id = 0; id < size(); ++id) {
      const Operation operation = nodes_[id].operation;
      if (operation < Operation::And || operation > Operation::Xor) {
        std::ranges::for_each(nodes_[id].operands, readAsWord);
      }
      for (const Addend& addend : nodes_[id].addends) {
        (addend.isProduct() && !shaping_.subtractsProducts ? all[id].firm : all[id].slight) += addend.coefficient;
        if (!addend.isProduct()) continue;
        readAsWord(addend.a);
        readAsWord(addend.b);
      }
    }
    return all;
  }

  // Joins columns into trees along the carries that can stay carries, and chooses each tree's sign.
  void orient() {
    std::vector<unsigned> readers(nodes_.size());
    for (const Node& node : nodes_) {
      for (const Link& link : node.links) readers[link.column] += static_cast<unsigned>(std::abs(link.coefficient));
    }
    std::vector<Preference> trees = preferences();
    std::vector<int> signs(nodes_.size(), 1);
    for (NodeId id = 0; id < size(); ++id) {
      for (const Link& link : nodes_[id].links) {
        const Preference& below = trees[link.column];
        const bool disagrees =
            below.firm * link.coefficient * (trees[id].firm != 0 ? trees[id].firm : trees[id].slight) < 0;
        if (readers[link.column] != 1 || disagrees) continue;
        nodes_[link.column].next = id;
        signs[link.column] = link.coefficient;
        trees[id].firm += below.firm * link.coefficient;
        trees[id].slight += below.slight * link.coefficient;
      }
    }
    // Readers are decided first, and would rather add a digit than subtract it.
    std::vector<NodeId> tops(nodes_.size());
    for (NodeId id = size(); id-- > 0;) {
      const NodeId next = nodes_[id].next;
      tops[id] = next == kNone ? id : tops[next];
      if (next != kNone) signs[id] *= signs[next];
    }
    const std::vector<int> signsInTree = signs;
    for (NodeId id = size(); id-- > 0;) {
      if (nodes_[id].kind != Node::Kind::Column) continue;
      const Preference& tree = trees[id];
      if (tops[id] == id) signs[id] = (tree.firm != 0 ? tree.firm : tree.slight) < 0 ? -1 : 1;
      signs[id] = signsInTree[id] * signs[tops[id]];
      for (const Addend& addend : nodes_[id].addends) {
        const NodeId source = addend.a.node;
        if (addend.isProduct() || nodes_[source].isBit) continue;
        trees[tops[source]].slight += int64_t{addend.coefficient} * signs[id] * signsInTree[source];
      }
    }
    for (NodeId id = 0; id < size(); ++id) applySigns(nodes_[id], signs[id], signs);
    for (Ref& output : netlist_.outputs) output.inverted ^= signs[output.node] < 0;
  }

  // The column -1 - N has the digit ~d and the carry -1 - c. For a bit, 1 - N has the digit 1 - d.
  static void applySigns(Node& node, int sign, const std::vector<int>& signs) {
    Node::forEachRef(node, [&](Ref& ref) { ref.inverted ^= signs[ref.node] < 0; });
    for (Link& link : node.links) {
      if (signs[link.column] > 0) continue;
      node.constant -= link.coefficient;
      link.coefficient = -link.coefficient;
    }
    if (sign > 0) return;
    node.constant = (node.isBit ? 1 : -1) - node.constant;
    for (Link& link : node.links) link.coefficient = -link.coefficient;
    for (Addend& addend : node.addends) addend.coefficient = -addend.coefficient;
    node.range = node.rangeOfComplement();
    node.carryRange = node.carryRange.times(-1) + Range{-1, -1};
  }

  // A carry that is read twice, or with another coefficient, is computed as digits of its own.
  void spellOutSharedCarries() {
    std::vector<std::vector<Link>> readers(nodes_.size());
    for (NodeId id = 0; id < size(); ++id) {
      auto& links = nodes_[id].links;
      const auto shared =
          std::ranges::partition(links, [&](const Link& link) { return nodes_[link.column].next == id; });
      for (const Link& link : shared) readers[link.column].push_back({.column = id, .coefficient = link.coefficient});
      links.erase(shared.begin(), shared.end());
    }
    // Newest first, so that each reader already has its final successor.
    for (auto source = static_cast<NodeId>(readers.size()); source-- > 0;) {
      if (!readers[source].empty()) spellOut(source, readers[source]);
    }
  }

  void spellOut(NodeId source, std::vector<Link>& readers) {
    const auto least = static_cast<int64_t>(nodes_[source].carryRange.min);
    for (const Link& reader : readers) nodes_[reader.column].constant += reader.coefficient * least;
    NodeId below = source;
    for (Integer max = nodes_[source].carryRange.max - least; max > 0; max >>= kWordBits) {
      const NodeId digit = addBeside(source, 1,
                                     {.isBit = max == 1,
                                      .range = {0, std::min<Integer>(max, kBase - 1)},
                                      .constant = below == source ? -least : 0,
                                      .links = {{.column = below, .coefficient = 1}}});
      nodes_[std::exchange(below, digit)].next = digit;
      for (Link& reader : readers) {
        if (reader.column == kNone) continue;
        nodes_[reader.column].addends.push_back({.a = {digit}, .coefficient = reader.coefficient});
        reader.column = nodes_[reader.column].next;
      }
    }
  }

  // 1 - p is ~p, and p - 1 is -~p. A multiple of a bit that is spelled so would take a mask for every column above it.
  void cancelConstants() {
    for (Node& node : nodes_) {
      if (node.kind != Node::Kind::Column) continue;
      for (Addend& addend : node.addends) {
        if (addend.coefficient < 0 && addend.a.inverted && !addend.isProduct()) complement(node, addend);
      }
      for (Addend& addend : node.addends) {
        const bool cancels = std::abs(addend.coefficient) == 1 && (node.constant + addend.coefficient) % kBase == 0;
        if (!cancels || addend.isProduct() || !nodes_[addend.a.node].isBit || node.isBit) continue;
        complement(node, addend);
      }
      carryConstant(node);
    }
  }

  // With mask = p ? B - 1 : 0, -p is mask - B * p. One chain can add the mask; it could not take p beside its carry.
  void makeMasks() {
    boost::unordered_flat_map<std::pair<NodeId, bool>, NodeId> masks;
    const NodeId end = size();
    for (NodeId id = 0; id < end; ++id) {
      for (size_t index = 0; index < nodes_[id].addends.size(); ++index) {
        const auto [bit, factor, sign] = nodes_[id].addends[index];
        const NodeId next = nodes_[id].next;
        if (factor.exists() || !nodes_[bit.node].isBit || nodes_[id].isBit || std::abs(sign) != 1) continue;
        if (sign > 0 && !isSubtractedAbove(next, bit)) continue;
        auto [mask, isNew] = masks.try_emplace({bit.node, bit.inverted});
        if (isNew) mask->second = addMask(bit);
        nodes_[id].addends[index] = {.a = {mask->second}, .coefficient = -sign};
        if (next != kNone) addBit(nodes_[next], bit, sign);
      }
    }
  }

  // Unless it is added again further up: then the subtraction is the start of a mask, and not the end of one.
  [[nodiscard]] bool isSubtractedAbove(NodeId column, Ref bit) const {
    std::vector<int32_t> above;
    for (; column != kNone && above.size() < 2; column = nodes_[column].next) {
      const auto term = std::ranges::find(nodes_[column].addends, bit, &Addend::a);
      if (term != nodes_[column].addends.end()) above.push_back(term->coefficient);
    }
    return !above.empty() && above.front() == -1 && above.back() < 0;
  }

  NodeId addMask(Ref bit) {
    const auto constant = [&](int64_t value) {
      return Ref{addBeside(bit.node, 1, {.kind = Node::Kind::Constant, .range = {value, value}, .constant = value})};
    };
    return addBeside(bit.node, 1,
                     {.kind = Node::Kind::Operation,
                      .range = {0, kBase - 1},
                      .operation = Operation::Select,
                      .operands = {constant(kBase - 1), constant(0), bit}});
  }

  static void addBit(Node& column, Ref bit, int32_t coefficient) {
    const auto same = std::ranges::find(column.addends, bit, &Addend::a);
    if (same == column.addends.end()) {
      column.addends.push_back({.a = bit, .coefficient = coefficient});
      return;
    }
    same->coefficient += coefficient;
    if (same->coefficient == 0) column.addends.erase(same);
  }

  // No instruction subtracts a product, so those get a sum of their own, whose digits are subtracted.
  void separateNegativeProducts() {
    std::vector<NodeId> twins(nodes_.size(), kNone);
    const auto twinOf = [&](NodeId id) {
      if (twins[id] == kNone) {
        twins[id] = addBeside(id, -1, {.range = {0, kBase - 1}});
        nodes_[id].addends.push_back({.a = {twins[id]}, .coefficient = -1});
      }
      return twins[id];
    };
    for (NodeId id = 0; id < twins.size(); ++id) {
      std::vector<Addend> negative;
      std::erase_if(nodes_[id].addends, [&](const Addend& addend) {
        if (!addend.isProduct() || addend.coefficient > 0) return false;
        negative.push_back({.a = addend.a, .b = addend.b, .coefficient = -addend.coefficient});
        return true;
      });
      if (negative.empty() && twins[id] == kNone) continue;
      const NodeId twin = twinOf(id);
      nodes_[twin].addends = std::move(negative);
      if (nodes_[id].next == kNone) continue;
      const NodeId above = twinOf(nodes_[id].next);
      nodes_[twin].next = above;
      nodes_[above].links.push_back({.column = twin, .coefficient = 1});
    }
  }

  // x = (B - 1) - ~x
  void complement(Node& column, Addend& addend) const {
    column.constant += addend.coefficient * nodes_[addend.a.node].allOnes();
    addend.coefficient = -addend.coefficient;
    addend.a.inverted = !addend.a.inverted;
  }

  // What a constant has beyond one word moves up.
  void carryConstant(Node& column) {
    if (column.next != kNone) nodes_[column.next].constant += column.constant >> kWordBits;
    column.constant &= kBase - 1;
  }

  void complementNegativeTerms() {
    for (Node& node : nodes_) {
      if (node.kind != Node::Kind::Column) continue;
      for (Addend& addend : node.addends) {
        if (addend.coefficient < 0) complement(node, addend);
      }
      carryConstant(node);
    }
  }

  Shaping shaping_;
  Netlist netlist_;
  std::vector<Node>& nodes_;
  std::vector<int64_t> ranks_;
};

}  // namespace

Netlist shaped(Netlist netlist, Shaping shaping) { return Shaper(std::move(netlist), shaping).run(); }

}  // namespace ptxopt::passes::carry
