// Decides when each node is computed. A sum is added up as a whole, as far as its terms are to be had: a Montgomery
// reduction stops for each quotient digit, and a sum with stores in it for each load.
#include "passes/carry/lower.h"

#include "passes/carry/heaps.h"
#include "passes/carry/respell.h"

namespace ptxopt::passes::carry {
namespace {

using ir::kNone;
using ir::Operand;
using ir::Slot;

class Lowerer {
 public:
  Lowerer(const Netlist& netlist, const std::map<ColumnId, InputPlace>& inputs, Order order, Code& code,
          Emitter& emitter)
      : nodes_(netlist.nodes),
        inputs_(inputs),
        order_(order),
        code_(code),
        emitter_(emitter),
        heaps_(nodes_.size(), emitter),
        states_(nodes_.size()) {
    findReleases();
    findTrees();
  }

  // Computes the nodes in their own order, which is the program's and keeps the recursion shallow.
  void computeBy(ir::Position deadline, std::span<const Ref> refs) {
    now_ = deadline;
    std::vector<NodeId> wanted;
    const auto want = [&](NodeId id) {
      if (!states_[id].isDone && !std::exchange(states_[id].isWanted, true)) wanted.push_back(id);
    };
    for (const Ref& ref : refs) want(ref.node);
    for (size_t index = 0; index < wanted.size(); ++index) {  // NOLINT(modernize-loop-convert): it grows.
      Node::forEachRef(nodes_[wanted[index]], [&](const Ref& ref) { want(ref.node); });
      for (const Link& link : nodes_[wanted[index]].links) want(link.column);
    }
    std::ranges::sort(wanted);
    for (const NodeId id : wanted) compute(id);
  }

  ir::RegisterId write(unsigned width, std::span<const Ref> refs) {
    if (width == 1) return emitter_.compute(1, "mov.pred", {emitter_.predicateOf(flagOf(refs[0]))}).id;
    const Operand low = plain(refs[0]);
    if (width != 64) return emitter_.compute(width, width == 32 ? "mov.b32" : "cvt.u16.u32", {low}).id;
    const Operand high = plain(refs[1]);
    const Operand result = emitter_.addRegister(64);
    emitter_.emit("mov.b64", {result, Slot::vector({low, high})});
    return result.id;
  }

 private:
  struct Pending {
    Addend addend;
    NodeId waitsFor = kNone;  // The last column of its own tree that it depends on.
  };
  struct State {
    bool isDone = false;
    bool isWanted = false;
    ir::Position release = 0;
    Heap::Entry word;
    Flag flag;
    NodeId top = kNone;  // Of a column: the root of its tree.
    std::vector<Pending> pending;
  };
  struct Tree {
    std::vector<NodeId> columns;  // Those not done.
    bool isLookingAhead = false;
  };

  void findReleases() {
    for (NodeId id = 0; id < nodes_.size(); ++id) {
      ir::Position& release = states_[id].release;
      if (nodes_[id].kind == Node::Kind::Input) {
        release = inputs_.at(static_cast<ColumnId>(nodes_[id].constant)).release;
      }
      Node::forEachRef(nodes_[id], [&](const Ref& ref) { release = std::max(release, states_[ref.node].release); });
      for (const Link& link : nodes_[id].links) release = std::max(release, states_[link.column].release);
    }
  }

  void findTrees() {
    for (auto id = static_cast<NodeId>(nodes_.size()); id-- > 0;) {
      const Node& node = nodes_[id];
      if (node.kind != Node::Kind::Column) continue;
      states_[id].top = node.next == kNone ? id : states_[node.next].top;
      trees_[states_[id].top].columns.push_back(id);
      Heap& heap = heaps_[id];
      heap.next = node.next;
      heap.constant = static_cast<uint64_t>(node.constant);
      for (const Addend& addend : node.addends) {
        heap.height += addend.isProduct() ? static_cast<unsigned>(addend.coefficient) : 0;
      }
    }
    std::vector<NodeId> lastColumn(nodes_.size());
    for (auto& [top, tree] : trees_) {
      std::ranges::reverse(tree.columns);
      const NodeId first = tree.columns.front();
      const auto dependency = [&](NodeId id) { return id == kNone || id < first ? 0 : lastColumn[id]; };
      for (NodeId id = first; id <= top; ++id) {
        NodeId last = states_[id].top == top ? id + 1 : 0;
        Node::forEachRef(nodes_[id], [&](const Ref& ref) { last = std::max(last, dependency(ref.node)); });
        for (const Link& link : nodes_[id].links) last = std::max(last, dependency(link.column));
        lastColumn[id] = last;
      }
      for (const NodeId id : tree.columns) {
        for (const Addend& addend : nodes_[id].addends) {
          states_[id].pending.push_back({addend, std::max(dependency(addend.a.node), dependency(addend.b.node)) - 1});
        }
      }
    }
  }

  void compute(NodeId id) {
    if (states_[id].isDone) return;
    const Node& node = nodes_[id];
    Node::forEachRef(node, [&](const Ref& ref) { compute(ref.node); });
    for (const Link& link : node.links) compute(link.column);
    if (states_[id].isDone) return;
    switch (node.kind) {
      case Node::Kind::Constant: {
        const Operand value = Operand::immediate(static_cast<uint64_t>(node.constant));
        finish(id, node.isBit ? emitter_.compute(1, "mov.pred", {value}) : value);
        break;
      }
      case Node::Kind::Input: readInput(id); break;
      case Node::Kind::Operation: finish(id, operate(node)); break;
      case Node::Kind::Column: advance(trees_.at(states_[id].top)); break;
    }
    states_[id].isDone = true;
  }

  void finish(NodeId id, Operand result) {
    const Node& node = nodes_[id];
    if (!node.isBit) {
      states_[id].word.limb = {.operand = result, .max = static_cast<uint64_t>(node.range.max)};
    } else {
      states_[id].flag = code_.widths[result.id] == 1 ? emitter_.flagOfPredicate(result) : emitter_.flagOfWord(result);
    }
  }

  void readInput(NodeId id) {
    const InputPlace& place = inputs_.at(static_cast<ColumnId>(nodes_[id].constant));
    const Operand source = Operand::reg(place.reg);
    const unsigned width = code_.widths[place.reg];
    if (width != 64) return finish(id, width == 16 ? emitter_.compute(32, "cvt.u32.u16", {source}) : source);
    auto [halves, isNew] = halves_.try_emplace(place.reg);
    if (isNew) {
      halves->second = {emitter_.addRegister(32), emitter_.addRegister(32)};
      emitter_.emit("mov.b64", {Slot::vector(halves->second), source});
    }
    finish(id, halves->second.at(place.word));
    states_[id].word.half = place.word == 0 ? Heap::Half::Low : Heap::Half::High;
  }

  [[nodiscard]] Limb limbOf(const Ref& ref) const {
    Limb limb = states_[ref.node].word.limb;
    if (!ref.inverted) return limb;
    if (limb.isConstant()) return Limb::constant(kWordMax - limb.operand.bits);
    return {.operand = limb.operand,
            .max = kWordMax - static_cast<uint64_t>(nodes_[ref.node].range.min),
            .inverted = !limb.inverted};
  }
  [[nodiscard]] Flag flagOf(const Ref& ref) const {
    return ref.inverted ? !states_[ref.node].flag : states_[ref.node].flag;
  }
  Operand plain(const Ref& ref) { return emitter_.plain(limbOf(ref)); }

  Operand funnel(Operand low, Operand high, uint64_t count) {
    const Operand right = Operand::immediate(count);
    const Operand left = Operand::immediate(32 - count);
    if (high.isImmediate(0)) return emitter_.compute(32, "shr.u32", {low, right});
    if (low.isImmediate(0)) return emitter_.compute(32, "shl.b32", {high, left});
    if (emitter_.target().supports(ir::gates::kFunnelShift)) {
      return emitter_.compute(32, "shf.r.wrap.b32", {low, high, right});
    }
    return emitter_.compute(32, "or.b32",
                            {funnel(low, Operand::immediate(0), count), funnel(Operand::immediate(0), high, count)});
  }

  Operand operate(const Node& node) {
    const auto& [a, b, c] = node.operands;
    const auto onWords = [&](unsigned width, std::string_view mnemonic) {
      const Operand first = plain(a);
      const Operand second = plain(b);
      return first.isImmediate() ? emitter_.compute(width, mnemonic, {second, first})
                                 : emitter_.compute(width, mnemonic, {first, second});
    };
    const auto count = static_cast<uint64_t>(node.constant);
    switch (node.operation) {
      case Operation::And: return onWords(32, "and.b32");
      case Operation::Or: return onWords(32, "or.b32");
      case Operation::Xor: return onWords(32, "xor.b32");
      case Operation::Equal: return onWords(1, "setp.eq.u32");
      case Operation::Funnel: {
        const Operand low = plain(a);
        return funnel(low, plain(b), count);
      }
      case Operation::SignedShift: return emitter_.compute(32, "shr.s32", {plain(a), Operand::immediate(count)});
      case Operation::Select: return emitter_.select(flagOf(c), limbOf(a), limbOf(b)).operand;
      default:
        return emitter_.compute(1, node.operation == Operation::BitOr ? "or.pred" : "xor.pred",
                                {emitter_.predicateOf(flagOf(a)), emitter_.predicateOf(flagOf(b))});
    }
  }

  // Computes the tree's other terms too, where they do not wait for the tree itself or for a later load.
  void lookAhead(Tree& tree) {
    if (std::exchange(tree.isLookingAhead, true)) return;
    std::vector<NodeId> terms;
    for (const NodeId column : tree.columns) {
      for (const auto& [addend, waitsFor] : states_[column].pending) {
        if (waitsFor != kNone && !states_[waitsFor].isDone) continue;
        for (const Ref& ref : {addend.a, addend.b}) {
          if (ref.exists() && !states_[ref.node].isDone && states_[ref.node].release <= now_) terms.push_back(ref.node);
        }
      }
    }
    std::ranges::sort(terms);
    for (const NodeId id : terms) compute(id);
    tree.isLookingAhead = false;
  }

  bool moveToHeap(const Addend& addend, Heap& heap) {
    if (!states_[addend.a.node].isDone || (addend.isProduct() && !states_[addend.b.node].isDone)) return false;
    for (int32_t copy = 0; copy < addend.coefficient; ++copy) {
      if (addend.isProduct()) {
        heap.products.emplace_back(limbOf(addend.a), limbOf(addend.b));
      } else if (nodes_[addend.a.node].isBit) {
        heap.flags.push_back(flagOf(addend.a));
      } else if (const Limb limb = limbOf(addend.a); !limb.isZero()) {
        heap.words.push_back({.limb = limb, .half = states_[addend.a.node].word.half});
      }
    }
    return true;
  }

  // Finishes every column of the tree whose terms are all at hand.
  void advance(Tree& tree) {
    lookAhead(tree);
    std::vector<NodeId> complete;
    for (const NodeId id : tree.columns) {
      Heap& heap = heaps_[id];
      std::erase_if(states_[id].pending, [&](const Pending& pending) { return moveToHeap(pending.addend, heap); });
      heap.isComplete = states_[id].pending.empty() && std::ranges::all_of(nodes_[id].links, [&](const Link& link) {
                          return heaps_[link.column].isComplete;
                        });
      if (heap.isComplete) complete.push_back(id);
    }
    for (const NodeId id : complete) {
      heaps_.addProducts(id);
      findHeir(id);
      if (order_ == Order::ColumnByColumn) finishColumn(id);
    }
    for (const NodeId id : complete) finishColumn(id);
    std::erase_if(tree.columns, [&](NodeId id) { return states_[id].isDone; });
  }

  // A Montgomery quotient is made from a digit that is then added to again. Since digit + B * carry is the column
  // itself, the column that adds the digit can take over the terms instead, whose pairs then stay whole.
  void findHeir(NodeId id) {
    const NodeId next = nodes_[id].next;
    if (next == kNone || !heaps_.hasPair(id) || heaps_[id].constant != 0) return;
    for (const Link& sibling : nodes_[next].links) {
      std::vector<Pending>& pending = states_[sibling.column].pending;
      const auto use = std::ranges::find_if(pending, [&](const Pending& at) {
        return at.addend.a == Ref{id} && !at.addend.isProduct() && at.addend.coefficient == 1;
      });
      if (use == pending.end() || heaps_[sibling.column].height == 0) continue;
      pending.erase(use);
      heaps_[id].heir = sibling.column;
      return;
    }
  }

  void finishColumn(NodeId id) {
    State& state = states_[id];
    if (state.isDone) return;
    for (const Link& link : nodes_[id].links) finishColumn(link.column);
    heaps_.reduce(id);
    state.isDone = true;
    Heap& heap = heaps_[id];
    if (!heap.flags.empty()) {
      state.flag = heap.flags[0];
      if (!nodes_[id].isBit) state.word.limb = emitter_.wordOf(state.flag);
    } else {
      state.word = heap.words.empty() ? Heap::Entry{.limb = Limb::constant(heap.constant)} : heap.words[0];
      if (nodes_[id].isBit) {
        state.flag = emitter_.flagOfWord(emitter_.compute(32, "mov.b32", {emitter_.plain(state.word.limb)}));
      }
    }
    state.word.limb.max = std::min(state.word.limb.max, static_cast<uint64_t>(nodes_[id].range.max));
    heap.words.clear();
    heap.flags.clear();
  }

  const std::vector<Node>& nodes_;
  const std::map<ColumnId, InputPlace>& inputs_;
  Order order_;
  Code& code_;
  Emitter& emitter_;
  Heaps heaps_;
  std::vector<State> states_;
  std::map<NodeId, Tree> trees_;
  std::map<ir::RegisterId, std::array<Operand, 2>> halves_;
  ir::Position now_ = 0;
};

}  // namespace

Lowered lower(const Netlist& netlist, const Frame& frame, Order order) {
  Lowered lowered{.code = {.widths = frame.widths}};
  Emitter emitter(lowered.code, frame.mnemonics, frame.target);
  Lowerer lowerer(netlist, frame.inputs, order, lowered.code, emitter);
  std::span<const OutputPlace> outputs = frame.outputs;
  std::span<const Ref> refs = netlist.outputs;
  const auto refCount = [](const OutputPlace& output) -> size_t { return output.width == 64 ? 2 : 1; };
  while (!outputs.empty()) {
    const ir::Position deadline = outputs.front().deadline;
    size_t due = 0;
    for (size_t index = 0; index < outputs.size() && outputs[index].deadline == deadline; ++index) {
      due += refCount(outputs[index]);
    }
    emitter.forgetCarry();
    lowerer.computeBy(deadline, refs.first(due));
    for (; !outputs.empty() && outputs.front().deadline == deadline; outputs = outputs.subspan(1)) {
      lowered.outputs.push_back(lowerer.write(outputs.front().width, refs));
      refs = refs.subspan(refCount(outputs.front()));
    }
    lowered.positions.resize(lowered.code.statements.size(), deadline);
  }
  tidy(lowered, frame.mnemonics);
  return lowered;
}

}  // namespace ptxopt::passes::carry
