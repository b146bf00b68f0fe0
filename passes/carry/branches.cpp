// An `if` around a carry splits a sum over blocks, and so does a comparison that leaves at the first limb that differs:
//   @p bra J;  add d, d, 1;  J:            =>   add t, d, 1;  selp d, d, t, p;
//   @gt bra A;  @lt bra B;  @q bra A;  B:  =>   @(gt | !lt & q) bra A;  B:
// The blocks have no effects, so they can run in any case, into new registers. Selects on the branches' own conditions
// then give each old register, and the way on, what the path through the blocks would have.
#include <spdlog/fmt/fmt.h>

#include <algorithm>

#include "passes/carry/branch_tree.h"
#include "passes/carry/carry.h"
#include "passes/carry/instructions.h"
#include "passes/carry/seeds.h"

namespace ptxopt::passes {
namespace {

using carry::BranchTree;
using carry::Edge;
using carry::TreeResult;
using ir::BlockId;
using ir::kNone;
using ir::Opcode;
using ir::Operand;
using ir::Position;
using ir::Statement;

// About what ptxas would run under a predicate anyway.
constexpr size_t kMaxInstructionsAroundCarry = 12;
constexpr size_t kMaxSelects = 3;
// Fewer could be a pair of keys, or of coordinates.
constexpr size_t kLeastTiedLimbs = 2;

bool isCompare(const Statement& statement) {
  return statement.is(Opcode::Setp) && ir::isInteger(statement.type()) && statement.operands.size() == 3;
}

bool isUnsignedOrder(const Statement& statement) {
  return isCompare(statement) && statement.mnemonic->comparison > ir::Comparison::Ne && !ir::isSigned(statement.type());
}

// Whether the blocks between the head and the exit are all the tree's, and so will be empty.
bool fallsInto(const BranchTree& tree, BlockId exit) {
  const auto isBetween = [&](BlockId block) { return block > tree.head && block < exit; };
  return std::ranges::count_if(tree.blocks, isBetween) == int64_t{exit} - tree.head - 1;
}

// Decides which trees are worth flattening.
class Judge {
 public:
  Judge(PassContext& context, const BranchTree& tree)
      : context_(context), tree_(tree), body_(context.function.body), exits_(tree.exits(context.analyses.flow())) {
    if (exits_.size() > 2) return;
    work_ = tree.instructions(context);
    std::erase_if(work_, [&](Position position) { return body_[position].is(Opcode::Bra); });
    const ir::Values& values = context.analyses.values();
    const ir::ValueId guard = values.guard(context.analyses.flow()[tree.head].end - 1);
    if (values.definition(guard) != nullptr) headTest_ = values[guard].position;
  }

  [[nodiscard]] bool surroundsCarry() const {
    if (exits_.size() != 1 || !fallsInto(tree_, exits_[0]) || work_.size() > kMaxInstructionsAroundCarry) return false;
    const auto findsLimbCarry = [&](Position position) {
      return findsCarry(position) || (isUnsignedOrder(body_[position]) && carry::is64Bit(body_[position]));
    };
    return (headTest_ != kNone && findsCarry(headTest_)) || std::ranges::any_of(work_, findsLimbCarry) ||
           tiedLimbs() > 0;
  }

  [[nodiscard]] bool comparesLimbs() const {
    const ir::ControlFlow& flow = context_.analyses.flow();
    const auto isInReach = [&](BlockId exit) {
      return body_[flow[exit].begin].scope == body_[flow[tree_.head].end - 1].scope;
    };
    return exits_.size() <= 2 && std::ranges::all_of(exits_, isInReach) && tiedLimbs() >= kLeastTiedLimbs;
  }

 private:
  // Those that are tested for their order, and again for a tie.
  [[nodiscard]] size_t tiedLimbs() const {
    std::vector<Position> compares = work_;
    if (headTest_ != kNone) compares.push_back(headTest_);
    std::erase_if(compares, [&](Position position) { return !isCompare(body_[position]); });
    size_t limbs = 0;
    for (auto first = compares.begin(); first != compares.end(); ++first) {
      const auto isTie = [&](Position second) { return breaksTie(*first, second); };
      limbs += std::any_of(first + 1, compares.end(), isTie) ? 1 : 0;
    }
    return limbs;
  }

  // An unsigned compare of a sum with one of its addends.
  [[nodiscard]] bool findsCarry(Position position) const {
    return isUnsignedOrder(body_[position]) &&
           carry::readsSumAndAddend(context_.function, context_.analyses.values(), position);
  }

  [[nodiscard]] bool breaksTie(Position first, Position second) const {
    if (!isUnsignedOrder(body_[first]) && !isUnsignedOrder(body_[second])) return false;
    // Compilers respell x >= K as x > K - 1.
    const auto isAlike = [](const Term& a, const Term& b) {
      const auto one = a.constant();
      const auto other = b.constant();
      return one && other ? *one - *other + 1 <= 2 : a == b;
    };
    const std::array mine{context_.term(first, 1), context_.term(first, 2)};
    const std::array theirs{context_.term(second, 1), context_.term(second, 2)};
    return (isAlike(mine[0], theirs[0]) && isAlike(mine[1], theirs[1])) ||
           (isAlike(mine[0], theirs[1]) && isAlike(mine[1], theirs[0]));
  }

  PassContext& context_;
  const BranchTree& tree_;
  const std::vector<Statement>& body_;
  std::vector<BlockId> exits_;
  std::vector<Position> work_;
  Position headTest_ = kNone;
};

class Flattener {
 public:
  Flattener(PassContext& context, const BranchTree& tree)
      : context_(context),
        rewriter_(context.rewriter),
        tree_(tree),
        body_(context.function.body),
        flow_(context.analyses.flow()),
        values_(context.analyses.values()),
        branch_(flow_[tree.head].end - 1) {}

  void run(const std::vector<TreeResult>& results) {
    for (const Position position : tree_.instructions(context_)) {
      if (!body_[position].is(Opcode::Bra)) runAhead(position);
      rewriter_.erase(position);
    }
    std::vector<BlockId> exits = tree_.exits(flow_);
    if (fallsInto(tree_, exits.front())) std::ranges::reverse(exits);
    const auto goesToFirst = [&](const Edge& edge) { return Operand::immediate(edge.second == exits.front() ? 1 : 0); };
    std::optional<Operand> takesFirst = exits.size() == 2 ? merged(tree_.head, 1, goesToFirst) : std::nullopt;
    // A result may overwrite the predicate.
    if (takesFirst) takesFirst = rewriter_.compute(branch_, "mov.pred", {*takesFirst});
    writeResults(results);
    if (takesFirst) rewriter_.insertBefore(branch_, rewriter_.makeBranch(*takesFirst, labelOf(exits.front())));
    if (!fallsInto(tree_, exits.back())) {
      rewriter_.insertBefore(branch_, rewriter_.make("bra.uni", {labelOf(exits.back())}));
    }
    rewriter_.erase(branch_);
  }

 private:
  [[nodiscard]] unsigned widthOf(ir::RegisterId reg) const { return ir::bitWidth(context_.function.typeOf(reg)); }

  // What holds the register's value before the branch, once the tree's instructions have run there.
  [[nodiscard]] Operand holder(ir::ValueId value, ir::RegisterId reg) const {
    const auto copy = copies_.find(value);
    return copy == copies_.end() ? Operand::reg(reg) : copy->second;
  }

  void runAhead(Position position) {
    Statement statement = body_[position];
    for (size_t index = 0; index < statement.operands.size(); ++index) {
      Operand& operand = statement.operands[index];
      if (!operand.isRegister()) continue;
      const ir::ValueId value = values_.operand(position, index);
      if (operand.written) copies_[value] = rewriter_.temporary(widthOf(operand.id));
      operand.id = holder(value, operand.id).id;
    }
    rewriter_.insertBefore(branch_, std::move(statement));
  }

  Operand selectBit(Operand condition, Operand ifTrue, Operand ifFalse) {
    const auto logic = [&](std::string_view mnemonic, Operand a, Operand b) {
      return rewriter_.compute(branch_, mnemonic, {a, b});
    };
    const auto negation = [&] { return rewriter_.compute(branch_, "not.pred", {condition}); };
    if (ifTrue.isImmediate() && ifFalse.isImmediate()) return ifTrue.bits != 0 ? condition : negation();
    if (ifTrue.isImmediate()) return selectBit(negation(), ifFalse, ifTrue);
    const Operand taken = logic("and.pred", condition, ifTrue);
    if (ifFalse.isImmediate(0)) return taken;
    if (ifFalse.isImmediate()) return logic("or.pred", negation(), ifTrue);
    return logic("or.pred", taken, logic("and.pred", negation(), ifFalse));
  }

  // What `onEdge` gives for the edge by which the tree is left from this block. Nothing stands for any value.
  template <typename OnEdge>
  std::optional<Operand> merged(BlockId id, unsigned width, const OnEdge& onEdge) {
    const ir::Block& block = flow_[id];
    const auto after = [&](BlockId next) -> std::optional<Operand> {
      return tree_.contains(next) ? merged(next, width, onEdge) : onEdge(Edge(id, next));
    };
    std::optional<Operand> ifFalse = after(block.successors[0]);
    std::optional<Operand> ifTrue = block.successors.size() == 2 ? after(block.successors[1]) : std::nullopt;
    if (!ifTrue || !ifFalse) return ifTrue ? ifTrue : ifFalse;
    if (ifTrue->kind == ifFalse->kind && ifTrue->id == ifFalse->id && ifTrue->bits == ifFalse->bits) return ifTrue;
    const Statement& branch = body_[block.end - 1];
    if (branch.guardNegated) std::swap(ifTrue, ifFalse);
    const Operand condition = holder(values_.guard(block.end - 1), branch.guard);
    if (width == 1) return selectBit(condition, *ifTrue, *ifFalse);
    return rewriter_.compute(branch_, fmt::format("selp.b{}", width), {*ifTrue, *ifFalse, condition});
  }

  // All are computed before any is written, since one may read another's register.
  void writeResults(const std::vector<TreeResult>& results) {
    std::vector<Statement> writes;
    for (const TreeResult& result : results) {
      const auto onEdge = [&](const Edge& edge) {
        const auto value = result.values.find(edge);
        return value == result.values.end() ? std::nullopt : std::optional(holder(value->second, result.reg));
      };
      const unsigned width = widthOf(result.reg);
      if (const auto value = merged(tree_.head, width, onEdge)) {
        writes.push_back(rewriter_.make(moveOf(width), {Operand::reg(result.reg), *value}));
      }
    }
    for (Statement& write : writes) rewriter_.insertBefore(branch_, std::move(write));
  }

  Operand labelOf(BlockId target) {
    const Position start = flow_[target].begin;
    const bool hasLabel = body_[start].kind == Statement::Kind::Label;
    const ir::SymbolId label = hasLabel ? body_[start].operands[0].id : context_.function.addLabel();
    if (!hasLabel) rewriter_.insertAfter(start - 1, Statement::label(label));
    return Operand::symbol(label);
  }

  PassContext& context_;
  Rewriter& rewriter_;
  const BranchTree& tree_;
  const std::vector<Statement>& body_;
  const ir::ControlFlow& flow_;
  const ir::Values& values_;
  Position branch_;
  std::map<ir::ValueId, Operand> copies_;
};

// Takes as much of the tree as is worth it.
void flatten(PassContext& context, BranchTree tree) {
  for (; !tree.blocks.empty(); tree.blocks.pop_back()) {
    const Judge judge(context, tree);
    const bool isCarry = judge.surroundsCarry();
    if (!isCarry && !judge.comparesLimbs()) continue;
    const auto canRewrite = [&](Position position) { return context.canRewrite(position); };
    const std::vector<TreeResult> results = carry::resultsOf(context, tree);
    if (std::cmp_greater(std::ranges::count_if(results, &TreeResult::varies), kMaxSelects) ||
        !std::ranges::all_of(tree.instructions(context), canRewrite)) {
      continue;
    }
    Flattener(context, tree).run(results);
    context.count(isCarry ? "carry.branches" : "carry.early-exits");
    context.remark(true, context.analyses.flow()[tree.head].end - 1,
                   isCarry ? "branch around a carry replaced by a select" : "early exits of a comparison joined");
    return;
  }
}

}  // namespace

void flattenCarryBranches(PassContext& context) {
  const std::vector<Statement>& body = context.function.body;
  if (std::ranges::none_of(body, isUnsignedOrder)) return;
  const ir::ControlFlow& flow = context.analyses.flow();
  for (const BlockId head : flow.preorder()) {
    const Position branch = flow[head].end - 1;
    if (flow[head].successors.size() != 2 || context.rewriter.isEdited(branch) ||
        context.analyses.values().isPinned(body[branch].guard)) {
      continue;
    }
    flatten(context, carry::growTree(context, head));
  }
}

}  // namespace ptxopt::passes
