#include "passes/carry/branch_tree.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "passes/carry/instructions.h"
#include "passes/carry/lifter.h"

namespace ptxopt::passes::carry {
namespace {

using ir::BlockId;
using ir::Comparison;
using ir::kNone;
using ir::Opcode;
using ir::Position;
using ir::Statement;
using ir::ValueId;

constexpr size_t kMaxBlocks = 64;
constexpr size_t kMaxBlockSize = 32;
constexpr unsigned kMaxLogicDepth = 4;
// Statements, in the search for a reader of a register.
constexpr int kLivenessBudget = 500;

bool isCheap(PassContext& context, Position position) {
  const Statement& statement = context.function.body[position];
  if (context.rewriter.isEdited(position) || statement.kind == Statement::Kind::Pragma) return false;
  if (!statement.isInstruction()) return true;
  const ir::Values& values = context.analyses.values();
  if (statement.is(Opcode::Bra)) return !statement.isGuarded() || !values.isPinned(statement.guard);
  const auto isPlain = [&](const ir::Operand& operand) {
    return !operand.isRegister() ||
           (!values.isPinned(operand.id) && ir::bitWidth(context.function.typeOf(operand.id)) != 8);
  };
  return isLiftable(statement) && !statement.isGuarded() && !touchesFlag(statement) && !statement.is(Opcode::Mul) &&
         !statement.is(Opcode::Mad) && std::ranges::all_of(statement.operands, isPlain);
}

bool canRunAhead(PassContext& context, const ir::Block& block) {
  if (block.predecessors.size() != 1 || block.successors.empty() || block.end - block.begin > kMaxBlockSize) {
    return false;
  }
  // A guarded branch out of the last block leaves the function on its other side.
  if (block.end == context.function.body.size() && context.function.body.back().isGuarded()) return false;
  for (Position position = block.begin; position < block.end; ++position) {
    if (!isCheap(context, position)) return false;
  }
  return true;
}

// Whether the register may be read from the start of the block on, before it is written.
bool mayBeRead(PassContext& context, ir::RegisterId reg, BlockId start) {
  const ir::ControlFlow& flow = context.analyses.flow();
  const ir::Values& values = context.analyses.values();
  std::set<BlockId> seen{start};
  int budget = kLivenessBudget;
  for (std::vector<BlockId> work{start}; !work.empty();) {
    const ir::Block& block = flow[work.back()];
    work.pop_back();
    bool isWritten = false;
    for (Position position = block.begin; position < block.end && !isWritten; ++position) {
      bool isRead = --budget < 0;
      values.forEachInput(position, [&](ValueId input) { isRead = isRead || values[input].reg == reg; });
      if (isRead) return true;
      values.forEachOutput(position, [&](ValueId output) { isWritten = isWritten || values[output].reg == reg; });
    }
    for (const BlockId next : block.successors) {
      if (!isWritten && seen.insert(next).second) work.push_back(next);
    }
  }
  return false;
}

// What the branches on a path say about the numbers that they compare with constants.
class Bounds {
 public:
  void assume(const ir::Term& condition, bool holds, unsigned depth = 0) {
    if (depth == kMaxLogicDepth) return;
    if (condition.is(Opcode::Not)) assume(condition[0], !holds, depth + 1);
    if (condition.is(holds ? Opcode::And : Opcode::Or)) {
      for (const size_t side : {0U, 1U}) assume(condition[side], holds, depth + 1);
    }
    if (condition.is(Opcode::Setp) && condition.definition()->operands.size() == 3) assumeComparison(condition, holds);
  }

  [[nodiscard]] bool isEqual(ValueId number, uint64_t constant) const {
    const auto found = bounds_.find(number);
    return found != bounds_.end() && found->second.least == constant && found->second.most == constant;
  }

 private:
  struct Interval {
    uint64_t least = 0;
    uint64_t most = UINT64_MAX;
  };

  void assumeComparison(const ir::Term& compare, bool holds) {
    const auto constant = compare[1].constant();
    const ir::Mnemonic& mnemonic = compare.mnemonic();
    const auto isOneOf = [&](Comparison ifTrue, Comparison ifFalse) {
      return mnemonic.comparison == (holds ? ifTrue : ifFalse);
    };
    const bool isEquality = isOneOf(Comparison::Eq, Comparison::Ne);
    if (!constant || !ir::isInteger(mnemonic.type) || (ir::isSigned(mnemonic.type) && !isEquality)) return;
    const ValueId number = compare[0].value();
    if (number == kNone || number == ir::Values::kUndefined) return;
    Interval& interval = bounds_[number];
    if (isEquality || isOneOf(Comparison::Ge, Comparison::Lt)) interval.least = std::max(interval.least, *constant);
    if (isEquality || isOneOf(Comparison::Le, Comparison::Gt)) interval.most = std::min(interval.most, *constant);
    // Where these wrap round, the path cannot be taken.
    if (isOneOf(Comparison::Gt, Comparison::Le)) interval.least = std::max(interval.least, *constant + 1);
    if (isOneOf(Comparison::Lt, Comparison::Ge)) interval.most = std::min(interval.most, *constant - 1);
  }

  std::map<ValueId, Interval> bounds_;
};

class ResultFinder {
 public:
  ResultFinder(PassContext& context, const BranchTree& tree)
      : context_(context), tree_(tree), flow_(context.analyses.flow()), values_(context.analyses.values()) {}

  std::vector<TreeResult> run() {
    follow(tree_.head, {});
    std::vector<TreeResult> results;
    for (const ir::RegisterId reg : registersReadLater()) results.push_back(resultFor(reg));
    return results;
  }

 private:
  struct Path {
    std::map<ir::RegisterId, ValueId> written;  // In the head too.
    Bounds bounds;
  };

  [[nodiscard]] ir::Term termOf(ValueId value) const {
    return context_.term(values_[value].position, values_[value].operand);
  }

  void follow(BlockId id, Path path) {
    const ir::Block& block = flow_[id];
    const Position first = block.end - std::min<Position>(block.end - block.begin, kMaxBlockSize);
    for (Position position = first; position < block.end; ++position) {
      values_.forEachOutput(position, [&](ValueId output) { path.written[values_[output].reg] = output; });
    }
    for (const BlockId next : block.successors) {
      Path onward = path;
      const ValueId guard = block.successors.size() == 2 ? values_.guard(block.end - 1) : kNone;
      if (values_.definition(guard) != nullptr) {
        const bool isTaken = next == block.successors[1];
        onward.bounds.assume(termOf(guard), isTaken != context_.function.body[block.end - 1].guardNegated);
      }
      if (tree_.contains(next)) {
        follow(next, std::move(onward));
      } else {
        paths_[{id, next}] = std::move(onward);
      }
    }
  }

  [[nodiscard]] std::set<ir::RegisterId> registersReadLater() const {
    std::map<ValueId, uint32_t> usesLeft;
    for (const Position position : tree_.instructions(context_)) {
      values_.forEachInput(position, [&](ValueId input) {
        if (const auto local = usesLeft.find(input); local != usesLeft.end()) --local->second;
      });
      values_.forEachOutput(position, [&](ValueId output) { usesLeft[output] = values_[output].useCount; });
    }
    std::set<ir::RegisterId> registers;
    for (const auto& [value, uses] : usesLeft) {
      if (uses > 0) registers.insert(values_[value].reg);
    }
    return registers;
  }

  // Where a path has found that x == K, compilers write K in place of x. Then x is the same on all edges.
  [[nodiscard]] bool holdsSame(ValueId value, ValueId other, const Bounds& bounds) const {
    if (values_.definition(value) == nullptr || values_.definition(other) == nullptr) return value == other;
    const auto constant = termOf(value).constant();
    return termOf(value) == termOf(other) || (constant && bounds.isEqual(termOf(other).value(), *constant));
  }

  [[nodiscard]] TreeResult resultFor(ir::RegisterId reg) const {
    TreeResult result{.reg = reg};
    for (const auto& [edge, path] : paths_) {
      const auto written = path.written.find(reg);
      if (mayBeRead(context_, reg, edge.second)) {
        result.values[edge] = written == path.written.end() ? kNone : written->second;
      }
    }
    for (const ValueId common : result.values | std::views::values) {
      const auto agrees = [&](const auto& entry) {
        return holdsSame(entry.second, common, paths_.at(entry.first).bounds);
      };
      if (!std::ranges::all_of(result.values, agrees)) continue;
      std::ranges::fill(result.values | std::views::values, common);
      break;
    }
    for (ValueId& value : result.values | std::views::values) {
      if (value != kNone && values_[value].block == tree_.head) value = kNone;
    }
    return result;
  }

  PassContext& context_;
  const BranchTree& tree_;
  const ir::ControlFlow& flow_;
  const ir::Values& values_;
  std::map<Edge, Path> paths_;
};

}  // namespace

std::vector<BlockId> BranchTree::exits(const ir::ControlFlow& flow) const {
  std::set<BlockId> found(flow[head].successors.begin(), flow[head].successors.end());
  for (const BlockId block : blocks) found.insert(flow[block].successors.begin(), flow[block].successors.end());
  for (const BlockId block : blocks) found.erase(block);
  return {found.begin(), found.end()};
}

std::vector<Position> BranchTree::instructions(PassContext& context) const {
  std::vector<Position> positions;
  for (const BlockId id : blocks) {
    const ir::Block& block = context.analyses.flow()[id];
    for (Position position = block.begin; position < block.end; ++position) {
      if (context.function.body[position].isInstruction()) positions.push_back(position);
    }
  }
  return positions;
}

BranchTree growTree(PassContext& context, BlockId head) {
  const ir::ControlFlow& flow = context.analyses.flow();
  BranchTree tree{.head = head};
  for (size_t index = 0; index <= tree.blocks.size() && tree.blocks.size() < kMaxBlocks; ++index) {
    for (const BlockId next : flow[index == 0 ? head : tree.blocks[index - 1]].successors) {
      if (canRunAhead(context, flow[next])) tree.blocks.push_back(next);
    }
  }
  return tree;
}

bool TreeResult::varies() const {
  const auto all = values | std::views::values;
  return std::ranges::adjacent_find(all, std::not_equal_to{}) != all.end();
}

std::vector<TreeResult> resultsOf(PassContext& context, const BranchTree& tree) {
  return ResultFinder(context, tree).run();
}

}  // namespace ptxopt::passes::carry
