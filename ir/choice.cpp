#include "ir/choice.h"

#include <algorithm>

namespace ptxopt::ir {
namespace {

constexpr unsigned kLongestPath = 8;
constexpr size_t kMostWaysIn = 6;

bool isDefined(ValueId id) { return id != kNone && id != Values::kUndefined; }

bool isEnteredOnlyForwards(const ControlFlow& flow, const Block& block) {
  return block.predecessors.size() <= kMostWaysIn &&
         std::ranges::all_of(block.predecessors, [&](BlockId from) { return flow[from].enter < block.enter; });
}

}  // namespace

std::optional<Choice> Choice::of(const Term& term) {
  if (term.is(Opcode::Selp)) return Choice(term[2], term[1], term[0]);
  if (term.definition() != nullptr || !isDefined(term.value()) || term.operand().negated) return std::nullopt;
  const Values& values = term.values();
  const Value& value = values[term.value()];
  if (value.kind == Value::Kind::Phi) {
    const Block& join = values.flow()[value.block];
    Choice choice;
    const bool isTree = isEnteredOnlyForwards(values.flow(), join) && choice.addPaths(term, kNone, join.dominator, 0);
    return isTree ? std::optional(choice) : std::nullopt;
  }

  const Statement& move = term.function().body[value.position];
  if (!isDefined(value.previous) || !isPlainMove(move) || values.isPinned(value.reg) ||
      !isDefined(values.guard(value.position))) {
    return std::nullopt;
  }
  const Term condition(term.function(), values, values.guard(value.position));
  const Term kept(term.function(), values, value.previous);
  const Term moved(term.function(), values, value.position, 1);
  return move.guardNegated ? Choice(condition, moved, kept) : Choice(condition, kept, moved);
}

// Appends the tree of the paths from a block to the phi. With no loop on the way, each arrival has taken one of them.
bool Choice::addPaths(const Term& phi, BlockId from, BlockId block, unsigned length) {
  const Values& values = phi.values();
  const Block& here = values.flow()[block];
  const auto add = [&](ValueId id) {
    const bool fits = isDefined(id) && nodes_.size() < nodes_.capacity();
    if (fits) nodes_.push_back({.term = Term(phi.function(), values, id)});
    return fits;
  };
  if (block == values[phi.value()].block) {
    const auto edge = std::ranges::find(here.predecessors, from) - here.predecessors.begin();
    return add(values.incoming(phi.value())[static_cast<size_t>(edge)]);
  }
  if (length == kLongestPath || here.successors.empty() ||
      (length > 0 && !isEnteredOnlyForwards(values.flow(), here))) {
    return false;
  }
  const auto follow = [&](BlockId next) {
    return values.flow()[next].enter > here.enter && addPaths(phi, block, next, length + 1);
  };
  if (here.successors.size() == 1) return follow(here.successors[0]);

  const size_t condition = nodes_.size();
  if (!add(values.guard(here.end - 1))) return false;
  for (const bool isTaken : {false, true}) {
    const bool holds = isTaken != phi.function().body[here.end - 1].guardNegated;
    nodes_[condition].next.at(holds ? 1 : 0) = static_cast<uint8_t>(nodes_.size());
    if (!follow(here.successors[isTaken ? 1 : 0])) return false;
  }
  return true;
}

}  // namespace ptxopt::ir
