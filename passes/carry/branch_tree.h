// The blocks below a branch that could as well run before it, and what they leave behind.
#pragma once

#include <algorithm>
#include <map>

#include "passes/pass.h"

namespace ptxopt::passes::carry {

// Each block has one predecessor, which is the head or an earlier block, and none has any effect.
struct BranchTree {
  [[nodiscard]] bool contains(ir::BlockId block) const { return std::ranges::count(blocks, block) > 0; }
  // The blocks outside it that it leads to, in source order.
  [[nodiscard]] std::vector<ir::BlockId> exits(const ir::ControlFlow& flow) const;
  // Each after those that it reads. The head's are not among them.
  [[nodiscard]] std::vector<ir::Position> instructions(PassContext& context) const;

  ir::BlockId head;
  std::vector<ir::BlockId> blocks;
};

// As far as the blocks are short and of cheap integer instructions.
BranchTree growTree(PassContext& context, ir::BlockId head);

// An edge that leaves the tree.
using Edge = std::pair<ir::BlockId, ir::BlockId>;

// A register that the tree writes, and that is read after it.
struct TreeResult {
  // Whether the way through the tree makes a difference to it.
  [[nodiscard]] bool varies() const;

  ir::RegisterId reg;
  // On each edge after which it may be read: a value of the tree that equals it, or kNone for what the head left in it.
  std::map<Edge, ir::ValueId> values;
};

std::vector<TreeResult> resultsOf(PassContext& context, const BranchTree& tree);

}  // namespace ptxopt::passes::carry
