// mul.lo.s64 d, a, b   =>   cvt.u32.u64 x, a;  cvt.u32.u64 y, b;  mul.wide.u32 d, x, y
// If both factors are 32-bit numbers, unsigned or signed alike, their whole product has 64 bits. A compiler sees that
// only where the extensions are in the product's own block, so it misses those that it has hoisted out of a loop.
// ptxas then multiplies the high words too, or adds a zero for them.
#include <algorithm>
#include <optional>

#include "passes/carry/carry.h"
#include "passes/carry/instructions.h"

namespace ptxopt::passes {
namespace {

using ir::Opcode;
using ir::Operand;
using ir::Position;
using ir::Statement;

bool isLongProduct(const Statement& statement) {
  return (statement.is(Opcode::Mul) || statement.is(Opcode::Mad)) && statement.has(ir::Modifier::Lo) &&
         carry::is64Bit(statement) && !carry::touchesFlag(statement);
}

bool isSignExtension(const Term& factor) {
  if (const auto constant = factor.constant()) return std::in_range<int32_t>(static_cast<int64_t>(*constant));
  if (factor.is(Opcode::Shr, ir::Type::S64)) return factor[1].constant().value_or(0) >= 32;
  const auto isSignedWord = [](ir::Type type) { return ir::isSigned(type) && ir::bitWidth(type) <= 32; };
  if (factor.is(Opcode::Ld)) return isSignedWord(factor.mnemonic().type);
  return factor.isInteger(Opcode::Cvt) && ir::bitWidth(factor.mnemonic().type) == 64 &&
         isSignedWord(factor.mnemonic().sourceType);
}

// The instruction that gives the same product from the factors' low words.
std::optional<std::string_view> wideFormOf(PassContext& context, Position position) {
  const auto bothFactors = [](const auto& holds) { return holds(1) && holds(2); };
  const auto largest = [&](size_t factor) { return context.analyses.knownBits().operand(position, factor).max; };
  if (bothFactors([&](size_t factor) { return largest(factor) <= UINT32_MAX; })) return "mul.wide.u32";
  const auto isSigned = [&](size_t factor) {
    return largest(factor) <= INT32_MAX || isSignExtension(context.term(position, factor));
  };
  return bothFactors(isSigned) ? std::optional("mul.wide.s32") : std::nullopt;
}

// A product that is computed once is not worth a change in ptxas's schedule.
bool hasHoistedFactor(PassContext& context, Position position) {
  const ir::Values& values = context.analyses.values();
  return std::ranges::any_of(std::array{1U, 2U}, [&](size_t factor) {
    const ir::ValueId value = values.operand(position, factor);
    return value != ir::kNone && values[value].block != context.analyses.flow().blockOf(position);
  });
}

void widen(PassContext& context, Position position, std::string_view mnemonic) {
  Rewriter& rewriter = context.rewriter;
  const Statement& product = context.function.body[position];
  const auto lowWord = [&](size_t factor) {
    const Operand& whole = product.operands[factor];
    return whole.isImmediate() ? whole : rewriter.compute(position, "cvt.u32.u64", {whole});
  };
  const std::array words{lowWord(1), lowWord(2)};
  if (product.is(Opcode::Mul)) {
    rewriter.recompute(position, mnemonic, {words[0], words[1]});
  } else {
    const Operand wide = rewriter.compute(position, mnemonic, {words[0], words[1]});
    rewriter.recompute(position, "add.s64", {wide, product.operands[3]});
  }
  context.count("carry.wide-products");
  context.remark(true, position, "64-bit product of 32-bit numbers made a widening multiply");
}

}  // namespace

void selectWideProducts(PassContext& context) {
  const std::vector<Statement>& body = context.function.body;
  for (Position position = 0; position < body.size(); ++position) {
    if (!isLongProduct(body[position]) || !context.isReachable(position) || !hasHoistedFactor(context, position)) {
      continue;
    }
    const auto mnemonic = wideFormOf(context, position);
    if (mnemonic && context.canRewrite(position)) widen(context, position, *mnemonic);
  }
}

}  // namespace ptxopt::passes
