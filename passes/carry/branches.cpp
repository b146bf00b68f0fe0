// @p bra J;  add d, d, 1;  J:   =>   add t, d, 1;  @!p mov d, t;
// An `if` around a carry splits a sum over blocks. Its arms have no effects, so they can run in any case, into new
// registers, as long as the old ones take the results only where they did.
#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <map>

#include "passes/carry/carry.h"
#include "passes/carry/instructions.h"
#include "passes/carry/lifter.h"

namespace ptxopt::passes {
namespace {

using ir::BlockId;
using ir::Opcode;
using ir::Operand;
using ir::Position;
using ir::Statement;

// About what ptxas would run under a predicate anyway.
constexpr size_t kMaxInstructions = 12;
constexpr size_t kMaxResults = 3;

struct Arm {
  std::vector<BlockId> blocks;
  BlockId join = 0;
};

class BranchFlattener {
 public:
  explicit BranchFlattener(PassContext& context)
      : context_(context),
        body_(context.function.body),
        flow_(context.analyses.flow()),
        values_(context.analyses.values()) {}

  void flatten(BlockId head) {
    const ir::Block& block = flow_[head];
    if (block.successors.size() != 2 || !block.isReachable()) return;
    const std::array arms{armFrom(block.successors[0]), armFrom(block.successors[1])};
    const Position branch = block.end - 1;
    if (arms[0].join != arms[1].join || !comesNext(head, arms) || values_.isPinned(body_[branch].guard)) return;
    const std::array work{instructionsOf(arms[0]), instructionsOf(arms[1])};
    if (!isWorthRunning(work, branch)) return;

    Rewriter& rewriter = context_.rewriter;
    const Operand taken = rewriter.temporary(1);
    rewriter.insertBefore(branch, rewriter.make("mov.pred", {taken, Operand::reg(body_[branch].guard)}));
    const std::array results{runAhead(work[0], branch), runAhead(work[1], branch)};
    for (const bool isTarget : {false, true}) {
      for (const auto& [reg, result] : results.at(isTarget ? 1 : 0)) {
        const ir::Type type = ir::untypedOfWidth(ir::bitWidth(context_.function.typeOf(reg)));
        Statement move = rewriter.make(fmt::format("mov.{}", ir::nameOf(type)), {Operand::reg(reg), result});
        move.guard = taken.id;
        move.guardNegated = body_[branch].guardNegated == isTarget;
        rewriter.insertBefore(branch, std::move(move));
      }
    }
    rewriter.erase(branch);
    for (const Arm& arm : arms) forEachInstruction(arm, [&](Position position) { rewriter.erase(position); });
    context_.count("carry.branches");
    context_.remark(true, branch, "branch around a carry replaced by a select");
  }

 private:
  [[nodiscard]] Arm armFrom(BlockId block) const {
    Arm arm;
    for (; arm.blocks.size() < 3 && flow_[block].predecessors.size() == 1 && flow_[block].successors.size() == 1;
         block = flow_[block].successors[0]) {
      arm.blocks.push_back(block);
    }
    arm.join = block;
    return arm;
  }

  // Whether the head falls into the join once the arms are gone.
  static bool comesNext(BlockId head, const std::array<Arm, 2>& arms) {
    const auto isBetween = [&](BlockId block) { return block > head && block < arms[0].join; };
    return std::ranges::count_if(arms[0].blocks, isBetween) + std::ranges::count_if(arms[1].blocks, isBetween) ==
           int64_t{arms[0].join} - head - 1;
  }

  void forEachInstruction(const Arm& arm, const auto& visit) const {
    for (const BlockId block : arm.blocks) {
      for (Position position = flow_[block].begin; position < flow_[block].end; ++position) {
        if (body_[position].isInstruction()) visit(position);
      }
    }
  }

  [[nodiscard]] std::vector<Position> instructionsOf(const Arm& arm) const {
    std::vector<Position> positions;
    forEachInstruction(arm, [&](Position position) {
      if (!body_[position].is(Opcode::Bra)) positions.push_back(position);
    });
    return positions;
  }

  [[nodiscard]] bool isCheap(Position position) const {
    const Statement& statement = body_[position];
    const bool isPinned = std::ranges::any_of(
        statement.operands, [&](const Operand& at) { return at.isRegister() && values_.isPinned(at.id); });
    return carry::isLiftable(statement) && !statement.isGuarded() && !carry::touchesFlag(statement) &&
           !statement.is(Opcode::Mul) && !statement.is(Opcode::Mad) && !isPinned &&
           !context_.analyses.fusion().touchesProduct(position) &&
           ir::bitWidth(context_.function.typeOf(statement.operands[0].id)) != 8;
  }

  // An unsigned compare of a sum with one of its addends, or any on 64 bits.
  [[nodiscard]] bool comparesLimbs(Position position, bool hasToBeCarry) const {
    const Statement& compare = body_[position];
    if (!compare.is(Opcode::Setp) || !carry::isLiftable(compare) || ir::isSigned(compare.type()) ||
        compare.mnemonic->comparison <= ir::Comparison::Ne || compare.operands.size() != 3) {
      return false;
    }
    if (!hasToBeCarry && ir::bitWidth(compare.type()) == 64) return true;
    return std::ranges::any_of(std::array{1U, 2U}, [&](unsigned side) {
      const ir::ValueId sum = values_.operand(position, side);
      const ir::ValueId other = values_.operand(position, 3 - side);
      const Statement* source = values_.definition(sum);
      if (source == nullptr || other == ir::kNone ||
          !(source->is(Opcode::Add) || source->is(Opcode::Sub) || source->is(Opcode::Mad)))
        return false;
      bool isAddend = false;
      values_.forEachInput(values_[sum].position, [&](ir::ValueId input) { isAddend = isAddend || input == other; });
      return isAddend;
    });
  }

  [[nodiscard]] bool isWorthRunning(const std::array<std::vector<Position>, 2>& work, Position branch) const {
    std::vector<Position> all = work[0];
    all.insert(all.end(), work[1].begin(), work[1].end());
    if (all.size() > kMaxInstructions ||
        !std::ranges::all_of(all, [&](Position position) { return isCheap(position); }))
      return false;
    const ir::ValueId guard = values_.guard(branch);
    const bool testsCarry = values_.definition(guard) != nullptr && comparesLimbs(values_[guard].position, true);
    return (testsCarry ||
            std::ranges::any_of(all, [&](Position position) { return comparesLimbs(position, false); })) &&
           std::ranges::all_of(work, [&](const auto& arm) { return leaving(arm).size() <= kMaxResults; });
  }

  // The values that are read after the arm.
  [[nodiscard]] std::vector<ir::ValueId> leaving(const std::vector<Position>& arm) const {
    std::map<ir::ValueId, uint32_t> usesLeft;
    for (const Position position : arm) {
      values_.forEachInput(position, [&](ir::ValueId input) {
        if (const auto local = usesLeft.find(input); local != usesLeft.end()) --local->second;
      });
      values_.forEachOutput(position, [&](ir::ValueId output) { usesLeft[output] = values_[output].useCount; });
    }
    std::vector<ir::ValueId> values;
    for (const auto& [value, uses] : usesLeft) {
      if (uses > 0) values.push_back(value);
    }
    return values;
  }

  // Returns the registers that the arm leaves changed, each with its new value.
  std::vector<std::pair<ir::RegisterId, Operand>> runAhead(const std::vector<Position>& arm, Position branch) {
    std::map<ir::ValueId, Operand> copies;
    for (const Position position : arm) {
      Statement statement = body_[position];
      for (size_t index = 0; index < statement.operands.size(); ++index) {
        Operand& operand = statement.operands[index];
        if (!operand.isRegister()) continue;
        const ir::ValueId value = values_.operand(position, index);
        if (operand.written)
          copies[value] = context_.rewriter.temporary(ir::bitWidth(context_.function.typeOf(operand.id)));
        if (const auto copy = copies.find(value); copy != copies.end()) operand.id = copy->second.id;
      }
      context_.rewriter.insertBefore(branch, std::move(statement));
    }
    std::vector<std::pair<ir::RegisterId, Operand>> results;
    for (const ir::ValueId value : leaving(arm)) results.emplace_back(values_[value].reg, copies.at(value));
    return results;
  }

  PassContext& context_;
  const std::vector<Statement>& body_;
  const ir::ControlFlow& flow_;
  const ir::Values& values_;
};

}  // namespace

void flattenCarryBranches(PassContext& context) {
  const auto comparesUnsigned = [](const Statement& at) {
    return at.is(Opcode::Setp) && at.mnemonic->comparison > ir::Comparison::Ne && ir::isInteger(at.type()) &&
           !ir::isSigned(at.type());
  };
  if (std::ranges::none_of(context.function.body, comparesUnsigned)) return;
  BranchFlattener flattener(context);
  for (BlockId head = 0; head < context.analyses.flow().blocks().size(); ++head) flattener.flatten(head);
}

}  // namespace ptxopt::passes
