// Gives a generic access its space where the address is an index away from a local or shared one:
//   cvta.local.u64 g, p;  add.u64 a, g, i;  ld.u32 x, [a]   =>   add.u64 b, p, i;  ld.local.u32 x, [b]
#include <spdlog/fmt/fmt.h>

#include <algorithm>

#include "ir/addresses.h"
#include "passes/memory/memory.h"
#include "passes/memory/rebase.h"

namespace ptxopt::passes {
namespace {

using ir::Statement;

bool makesGenericPointer(const Statement& statement) {
  if (!statement.is(ir::Opcode::Cvta) || statement.has(ir::Modifier::To)) return false;
  return statement.mnemonic->space == ir::Space::Local || statement.mnemonic->space == ir::Space::Shared;
}

// Some hints are refused in these spaces.
bool isPlainGenericAccess(const Statement& statement) {
  return ir::Access::isOne(statement) && !statement.is(ir::Opcode::Ldu) &&
         statement.mnemonic->space == ir::Space::Generic && statement.mnemonic->modifiers == 0;
}

}  // namespace

void resolveSpaces(PassContext& context) {
  const std::vector<Statement>& body = context.function.body;
  if (std::ranges::none_of(body, makesGenericPointer) || std::ranges::none_of(body, isPlainGenericAccess)) return;
  const ir::Pointers pointers(context.module, context.function, context.analyses);
  Rebaser rebaser(context, pointers, Rebaser::Start::OwnSpace);
  for (ir::Position position = 0; position < body.size(); ++position) {
    if (!isPlainGenericAccess(body[position]) || !context.isReachable(position)) continue;
    const size_t index = ir::Access::addressIndex(body[position]);
    const ir::Origin origin = pointers.operand(position, index);
    if (!origin.isPointer() || !origin.isGeneric) continue;
    // Any one generic access may be what keeps ptxas from following a product through the stack.
    if (context.analyses.fusion().passesThroughMemory() || !context.canRewrite(position)) {
      context.remark(false, position, "generic access left as it is: ptxas might then fuse another multiply and add");
      continue;
    }
    Statement access = body[position];
    const std::string_view text = access.mnemonic->text;
    access.mnemonic =
        &context.module.mnemonics[fmt::format("{}.{}{}", text.substr(0, 2), ir::nameOf(origin.space), text.substr(2))];
    access.operands[index] = rebaser.twinOf(position, index);
    context.rewriter.replace(position, std::move(access));
    context.count("memory.spaces-resolved");
    context.remark(true, position, fmt::format("generic access made .{}", ir::nameOf(origin.space)));
  }
}

}  // namespace ptxopt::passes
