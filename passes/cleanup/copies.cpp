// Makes the readers of a copy read the original, and deletes the mov. Moves between b32 and f32 registers, or
// b64 and f64, are copies too. Constants stay in their registers: ptxas miscompiles some carry instructions with
// immediates, and gains nothing from the others.
#include <algorithm>

#include "passes/cleanup/cleanup.h"

namespace ptxopt::passes {
namespace {

using ir::Operand;
using ir::Position;
using ir::Statement;
using ir::ValueId;

bool isCopy(const Statement& statement) {
  return isPlainMove(statement) && !statement.isGuarded() && statement.operands[0].isRegister() &&
         statement.operands[1].isRegister();
}

class CopyPropagation {
 public:
  explicit CopyPropagation(PassContext& context)
      : context_(context),
        function_(context.function),
        values_(context.analyses.values()),
        original_(values_.size(), ir::kNone),
        newHome_(values_.size(), ir::kNone),
        readsGone_(values_.size()) {}

  void run() {
    for (ValueId id = 0; id < values_.size(); ++id) noteCopy(id);
    // Backwards, so that a copy's readers have mostly been seen. Deleting it here spares a round of analysis.
    for (auto position = static_cast<Position>(function_.body.size()); position-- > 0;) {
      if (function_.body[position].opcode() != ir::Opcode::Unknown) rewrite(position);
    }
  }

 private:
  void noteCopy(ValueId id) {
    const Statement* definition = values_.definition(id);
    if (definition == nullptr || !isCopy(*definition) || values_.isPinned(definition->operands[1].id)) return;
    const ValueId source = values_.operand(values_[id].position, 1);
    if (source == ir::Values::kUndefined) return;
    original_[id] = original_[source] == ir::kNone ? source : original_[source];
    if (newHome_[original_[id]] == ir::kNone && canTakeOver(id, original_[id])) {
      newHome_[original_[id]] = values_[id].reg;
    }
  }

  // An integer instruction cannot read a float register, so the definition writes the untyped one instead:
  //   add.f32 f, a, b;  mov.b32 r, f   =>   add.f32 r, a, b
  [[nodiscard]] bool canTakeOver(ValueId copy, ValueId original) const {
    const ir::RegisterId from = values_[original].reg;
    const ir::RegisterId to = values_[copy].reg;
    if (ir::isUntyped(function_.typeOf(from)) || !ir::isUntyped(function_.typeOf(to))) return false;
    if (!values_.isAssignedOnce(from) || !values_.isAssignedOnce(to)) return false;
    const Statement* definition = values_.definition(original);
    return definition != nullptr &&
           std::ranges::none_of(values_.users(original), [&](Position user) { return function_.body[user].opaque; });
  }

  // The register that an operand should name instead, or kNone.
  [[nodiscard]] ir::RegisterId replacement(Position position, size_t index) const {
    const Statement& statement = function_.body[position];
    const Operand& operand = statement.operands[index];
    const ValueId id = values_.operand(position, index);
    if (id == ir::kNone) return ir::kNone;
    const ValueId original = operand.written || original_[id] == ir::kNone ? id : original_[id];
    if (newHome_[original] != ir::kNone) return newHome_[original];
    if (original == id || !values_.isAvailable(original, position)) return ir::kNone;
    const ir::RegisterId reg = values_[original].reg;
    return statement.accepts(operand, function_.typeOf(reg)) ? reg : ir::kNone;
  }

  [[nodiscard]] bool isUnreadCopy(Position position) const {
    const ValueId id = isCopy(function_.body[position]) ? values_.operand(position, 0) : ir::kNone;
    return id != ir::kNone && original_[id] != ir::kNone && readsGone_[id] == values_[id].useCount;
  }

  void rewrite(Position position) {
    const Statement& statement = function_.body[position];
    if (isUnreadCopy(position)) {
      ++readsGone_[values_.operand(position, 1)];
      return context_.rewriter.erase(position);
    }
    std::optional<Statement> edited;
    for (size_t index = 0; index < statement.operands.size(); ++index) {
      const ir::RegisterId reg = replacement(position, index);
      if (reg == ir::kNone || reg == statement.operands[index].id) continue;
      if (!edited) edited = statement;
      edited->operands[index].id = reg;
      if (!statement.operands[index].written) ++readsGone_[values_.operand(position, index)];
      context_.count("copies.operands");
    }
    if (const ValueId guard = values_.guard(position); guard != ir::kNone && original_[guard] != ir::kNone) {
      const ValueId original = original_[guard];
      if (values_[original].reg != statement.guard && values_.isAvailable(original, position)) {
        if (!edited) edited = statement;
        edited->guard = values_[original].reg;
        ++readsGone_[guard];
      }
    }
    const Statement& result = edited ? *edited : statement;
    if (isCopy(result) && result.operands[0].id == result.operands[1].id && !values_.isPinned(result.operands[0].id)) {
      context_.rewriter.erase(position);
    } else if (edited) {
      context_.rewriter.replace(position, std::move(*edited));
    }
  }

  PassContext& context_;
  const ir::Function& function_;
  const ir::Values& values_;
  std::vector<ValueId> original_;        // For each copy, the value at the start of its chain.
  std::vector<ir::RegisterId> newHome_;  // For a value that moves into the register of one of its copies.
  std::vector<uint32_t> readsGone_;      // For each copy.
};

}  // namespace

void propagateCopies(PassContext& context) {
  if (std::ranges::any_of(context.function.body, isCopy)) CopyPropagation(context).run();
}

}  // namespace ptxopt::passes
