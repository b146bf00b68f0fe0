// ptxas unrolls a short loop several times over, so a loop that the passes have shortened could come out longer. One
// that was too long for that in the input gets `.pragma "nounroll"`, and so keeps the shape that it would have had.
#include <algorithm>

#include "passes/cleanup/cleanup.h"

namespace ptxopt::passes {
namespace {

using ir::Statement;
using ir::ValueId;

// Counts what ptxas does, from the text of a loop's statements.
class LoopWeight {
 public:
  void add(std::string_view text) {
    const bool isFree = text.starts_with("mov") || text.starts_with("cvt.u") || text.find_first_of(".{}") == 0;
    instructions_ += isFree ? 0 : 1;
    loads_ |= text.starts_with("ld") || text.starts_with("tex");
  }

  // ptxas 13.0 stops at about 22 instructions, or 50 with a load. The rest allows for those that it folds.
  [[nodiscard]] bool mayBeUnrolled() const { return instructions_ < (loads_ ? 64 : 28); }

 private:
  unsigned instructions_ = 0;
  bool loads_ = false;
};

// Whether the exit test depends on a number from outside the loop that is not a constant. ptxas unrolls far longer
// loops if it knows their length.
bool hasRunTimeLength(const PassContext& context, ir::BlockId loop) {
  const ir::Values& values = context.analyses.values();
  std::vector<ValueId> inputs{values.guard(context.analyses.flow()[loop].end - 1)};
  const auto include = [&](ValueId id) {
    if (std::ranges::count(inputs, id) == 0) inputs.push_back(id);
  };
  for (size_t next = 0; next < inputs.size();) {
    const ValueId id = inputs[next++];
    const ir::Value& value = values[id];
    if (value.block != loop) {
      if (!context.analyses.knownBits()[id].isConstant()) return true;
    } else if (value.kind == ir::Value::Kind::Phi) {
      std::ranges::for_each(values.incoming(id), include);
    } else {
      values.forEachInput(value.position, include);
    }
  }
  return false;
}

// Whether the loop may be unrolled now, and would not have been as it was read.
bool hasBecomeShort(const PassContext& context, std::span<const Statement> loop) {
  if (loop.front().source.empty() || loop.back().source.empty()) return false;
  LoopWeight now;
  LoopWeight before;
  for (const Statement& statement : loop) {
    if (statement.kind == Statement::Kind::Pragma) return false;
    if (!statement.isInstruction()) continue;
    now.add(statement.mnemonic->text);
    if (!statement.source.empty()) before.add(statement.source.in(context.module.source));
  }
  const std::vector<ir::Span>& erased = context.function.erased;
  auto span = std::ranges::lower_bound(erased, loop.front().source.end, {}, &ir::Span::begin);
  for (; span != erased.end() && span->begin < loop.back().source.begin; ++span) {
    before.add(span->in(context.module.source));
  }
  return now.mayBeUnrolled() && !before.mayBeUnrolled();
}

}  // namespace

void keepLoopsRolled(PassContext& context) {
  if (!context.function.changed || !context.target().supports(ir::gates::kNoUnroll)) return;
  const ir::ControlFlow& flow = context.analyses.flow();
  for (const ir::BlockId id : flow.preorder()) {
    const ir::Block& block = flow[id];
    if (std::ranges::count(block.successors, id) == 0) continue;
    const auto loop = std::span(context.function.body).subspan(block.begin, block.end - block.begin);
    if (!loop.back().isGuarded() || !hasBecomeShort(context, loop) || !hasRunTimeLength(context, id)) continue;
    context.rewriter.insertAfter(block.begin, Statement::noUnroll());
    context.count("loops.kept-rolled");
    context.remark(true, block.begin, "loop marked nounroll, since it was too long for ptxas to unroll before");
  }
}

}  // namespace ptxopt::passes
