#include "ir/control_flow.h"

#include <algorithm>
#include <ranges>

namespace ptxopt::ir {
namespace {

bool endsBlock(const Statement& statement) { return statement.isInstruction() && statement.effect() == Effect::Branch; }

}  // namespace

ControlFlow::ControlFlow(const Function& function) {
  findBlocks(function);
  const std::vector<BlockId> order = reversePostorder();
  for (const BlockId id : order) {
    for (const BlockId successor : blocks_[id].successors) blocks_[successor].predecessors.push_back(id);
  }
  findDominators(order);
  numberDominatorTree(order);
}

void ControlFlow::findBlocks(const Function& function) {
  const std::vector<Statement>& body = function.body;
  // A label that nothing names, such as one for debug information, starts no block.
  std::vector<bool> isTarget(function.symbols.size());
  for (const Statement& statement : body) {
    if (statement.is(Opcode::Bra)) isTarget[statement.operands[0].id] = true;
  }

  std::vector<BlockId> blockOfLabel(function.symbols.size(), kNone);
  blocks_.emplace_back();
  blockOf_.reserve(body.size());
  for (Position position = 0; position < body.size(); ++position) {
    const Statement& statement = body[position];
    const bool startsHere = statement.kind == Statement::Kind::Label && isTarget[statement.operands[0].id];
    if (startsHere || (position > 0 && endsBlock(body[position - 1]))) blocks_.push_back({.begin = position});
    blocks_.back().end = position + 1;
    blockOf_.push_back(static_cast<BlockId>(blocks_.size() - 1));
    if (startsHere) blockOfLabel[statement.operands[0].id] = blockOf_.back();
  }

  for (BlockId id = 0; id < blocks_.size(); ++id) {
    Block& block = blocks_[id];
    const Statement* last = block.end > block.begin ? &body[block.end - 1] : nullptr;
    const bool fallsThrough = last == nullptr || !endsBlock(*last) || last->isGuarded();
    if (fallsThrough && id + 1 < blocks_.size()) block.successors.push_back(id + 1);
    if (last == nullptr || !last->is(Opcode::Bra)) continue;
    const BlockId target = blockOfLabel[last->operands[0].id];
    if (block.successors.empty() || block.successors[0] != target) block.successors.push_back(target);
  }
}

std::vector<BlockId> ControlFlow::reversePostorder() const {
  std::vector<BlockId> order;
  std::vector<bool> seen(blocks_.size());
  std::vector<std::pair<BlockId, size_t>> stack{{0, blocks_[0].successors.size()}};
  while (!stack.empty()) {
    auto& [id, remaining] = stack.back();
    if (remaining == 0) {
      order.push_back(id);
      stack.pop_back();
    } else if (const BlockId next = blocks_[id].successors[--remaining]; !seen[next]) {
      seen[next] = true;
      stack.emplace_back(next, blocks_[next].successors.size());
    }
  }
  std::ranges::reverse(order);
  return order;
}

// The iteration of Cooper, Harvey and Kennedy.
void ControlFlow::findDominators(const std::vector<BlockId>& order) {
  std::vector<uint32_t> rank(blocks_.size());
  for (uint32_t index = 0; index < order.size(); ++index) rank[order[index]] = index;
  const auto commonDominator = [&](BlockId a, BlockId b) {
    while (a != b) {
      BlockId& deeper = rank[a] > rank[b] ? a : b;
      deeper = blocks_[deeper].dominator;
    }
    return a;
  };
  for (bool changed = true; changed;) {
    changed = false;
    for (const BlockId id : order | std::views::drop(1)) {
      BlockId dominator = kNone;
      // The deepest first, so that many early exits to one block climb the tree once.
      for (const BlockId predecessor : blocks_[id].predecessors | std::views::reverse) {
        if (predecessor != 0 && blocks_[predecessor].dominator == kNone) continue;
        dominator = dominator == kNone ? predecessor : commonDominator(dominator, predecessor);
      }
      changed |= std::exchange(blocks_[id].dominator, dominator) != dominator;
    }
  }
}

void ControlFlow::numberDominatorTree(const std::vector<BlockId>& order) {
  std::vector<uint32_t> size(blocks_.size(), 1);
  for (const BlockId id : order | std::views::drop(1) | std::views::reverse) size[blocks_[id].dominator] += size[id];
  preorder_.resize(order.size());
  for (const BlockId id : order) {
    Block& block = blocks_[id];
    // `leave` grows as the children take their ranges.
    block.enter = id == 0 ? 0 : blocks_[block.dominator].leave;
    block.leave = block.enter + 1;
    if (id != 0) blocks_[block.dominator].leave += size[id];
    preorder_[block.enter] = id;
  }
}

}  // namespace ptxopt::ir
