// A function's basic blocks and their dominators.
#pragma once

#include <boost/container/small_vector.hpp>
#include <vector>

#include "ir/module.h"

namespace ptxopt::ir {

using BlockId = uint32_t;

struct Block {
  [[nodiscard]] bool isReachable() const { return enter != kNone; }

  Position begin = 0;  // Its labels come first.
  Position end = 0;
  boost::container::small_vector<BlockId, 2> successors;
  boost::container::small_vector<BlockId, 2> predecessors;  // Reachable ones only.
  BlockId dominator = kNone;                                // The immediate one.
  // The blocks that it dominates are ControlFlow::preorder()[enter, leave).
  uint32_t enter = kNone;
  uint32_t leave = 0;
};

// Blocks are numbered in source order. Block 0 is the entry and has no predecessor, so it may be empty.
class ControlFlow {
 public:
  explicit ControlFlow(const Function& function);

  [[nodiscard]] const std::vector<Block>& blocks() const { return blocks_; }
  [[nodiscard]] const Block& operator[](BlockId id) const { return blocks_[id]; }
  [[nodiscard]] BlockId blockOf(Position position) const { return blockOf_[position]; }
  // The reachable blocks, each after its dominators, and after its predecessors other than by a back edge.
  [[nodiscard]] const std::vector<BlockId>& preorder() const { return preorder_; }
  [[nodiscard]] bool dominates(BlockId above, BlockId below) const {
    return blocks_[above].enter <= blocks_[below].enter && blocks_[below].enter < blocks_[above].leave;
  }
  // Whether every path to `later` has passed `earlier`.
  [[nodiscard]] bool precedes(Position earlier, Position later) const {
    return blockOf(earlier) == blockOf(later) ? earlier < later : dominates(blockOf(earlier), blockOf(later));
  }

 private:
  void findBlocks(const Function& function);
  [[nodiscard]] std::vector<BlockId> reversePostorder() const;
  void findDominators(const std::vector<BlockId>& order);
  void numberDominatorTree(const std::vector<BlockId>& order);

  std::vector<Block> blocks_;
  std::vector<BlockId> blockOf_;
  std::vector<BlockId> preorder_;
};

}  // namespace ptxopt::ir
