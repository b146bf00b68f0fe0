// A word whose bytes, or halves, are the low ends of clamped integers:
//   max.s32 t, a, -128;  min.s32 u, t, 127;  ...  prmt d, ...   =>   cvt.pack.sat.s8.s32.b32, twice
#include <spdlog/fmt/fmt.h>

#include <algorithm>

#include "ir/bytes.h"
#include "passes/bits/bits.h"

namespace ptxopt::passes {
namespace {

using ir::Opcode;
using ir::Operand;
using ir::Position;
using ir::Statement;
using ir::Type;

struct Clamp {
  Term source;
  int64_t least = INT32_MIN;
  int64_t most = INT32_MAX;
};

// `x < limit ? limit : x` and its like, as a bound on x. The compare may also name the number next to the limit.
std::optional<Clamp> matchSelectedBound(const Term& select) {
  const Term test = select[2];
  if (!test.is(Opcode::Setp, Type::S32) || test.definition()->operands.size() != 3 || !test[1].constant()) return {};
  using enum ir::Comparison;
  const ir::Comparison comparison = test.mnemonic().comparison;
  if (comparison == Eq || comparison == Ne) return {};
  // The test tells numbers below `edge` from the others.
  const int64_t edge = ir::signExtend(*test[1].constant(), 32) + (comparison == Le || comparison == Gt ? 1 : 0);
  const Term below = select[comparison == Lt || comparison == Le ? 0 : 1];
  const Term above = select[comparison == Lt || comparison == Le ? 1 : 0];
  const auto bound = below.constant() ? below.constant() : above.constant();
  if (!bound || (below.constant() ? above : below) != test[0]) return {};
  const int64_t limit = ir::signExtend(*bound, 32);
  if (limit != edge && limit != edge - 1) return {};
  return below.constant() ? Clamp{.source = test[0], .least = limit} : Clamp{.source = test[0], .most = limit};
}

std::optional<Clamp> matchBound(const Term& term) {
  if (term.width() != 32) return {};
  if (term.is(Opcode::Selp)) return matchSelectedBound(term);
  if (!term.isInteger(Opcode::Min) && !term.isInteger(Opcode::Max)) return {};
  if (term.definition()->operands.size() != 3) return {};
  for (const auto& [source, limit] : term.eitherOrder()) {
    if (!limit.constant() || source.constant()) continue;
    const int64_t bound = ir::signExtend(*limit.constant(), 32);
    if (term.mnemonic().has(ir::Modifier::Relu)) {
      if (term.is(Opcode::Min) && bound >= 0) return Clamp{.source = source, .least = 0, .most = bound};
    } else if (term.is(Opcode::Min, Type::U32)) {
      // Unsigned and signed agree on what is not negative.
      const auto inner = source.is(Opcode::Min) ? std::nullopt : matchBound(source);
      if (inner && inner->least >= 0 && bound >= 0) return Clamp{.source = source, .most = bound};
    } else if (term.mnemonic().type == Type::S32) {
      return term.is(Opcode::Min) ? Clamp{.source = source, .most = bound} : Clamp{.source = source, .least = bound};
    }
  }
  return {};
}

std::optional<Clamp> matchClamp(const Term& term) {
  const auto outer = matchBound(term);
  if (!outer || (outer->least != INT32_MIN && outer->most != INT32_MAX)) return outer;
  const auto inner = matchBound(outer->source);
  if (!inner || inner->least > outer->most || outer->least > inner->most) return {};
  return Clamp{.source = inner->source,
               .least = std::max(inner->least, outer->least),
               .most = std::min(inner->most, outer->most)};
}

bool mayJoinBytes(const Statement& statement) {
  switch (statement.opcode()) {
    case Opcode::Prmt:
    case Opcode::Bfi:
    case Opcode::Or:
    case Opcode::Add:
    case Opcode::Mad: return ir::isInteger(statement.type()) && ir::bitWidth(statement.mnemonic->slotType(0)) == 32;
    case Opcode::Mov: return statement.type() == Type::B32 && statement.slot(1).size() > 1;
    default: return false;
  }
}

// The numbers that are clamped to make the lanes of `size` bytes, if all are clamped to the range of that type.
std::vector<Term> matchLanes(const PassContext& context, const ir::ByteMap& map, unsigned size, bool isSigned) {
  const ir::Values& values = context.analyses.values();
  const auto most = static_cast<int64_t>(ir::lowMask((8 * size) - (isSigned ? 1 : 0)));
  std::vector<Term> sources;
  for (unsigned first = 0; first < 4; first += size) {
    const ir::ValueId id = map.at(first).value;
    for (unsigned index = 0; index < size; ++index) {
      if (map.at(first + index) != ir::Byte{.value = id, .index = static_cast<uint8_t>(index)}) return {};
    }
    if (values.definition(id) == nullptr) return {};
    const auto clamp = matchClamp(context.term(values[id].position, values[id].operand));
    if (!clamp || clamp->most != most || clamp->least != (isSigned ? -most - 1 : 0)) return {};
    sources.push_back(clamp->source);
  }
  return sources;
}

void selectPack(PassContext& context, Position position, const ir::ByteMap& map) {
  Rewriter& rewriter = context.rewriter;
  for (const std::string_view type : {"s8", "u8", "s16", "u16"}) {
    const std::vector<Term> lanes = matchLanes(context, map, type.size() == 2 ? 1 : 2, type[0] == 's');
    if (lanes.empty()) continue;
    if (!context.target().supports(ir::gates::kPackSaturated)) {
      return context.remark(false, position, "cvt.pack.sat needs .version 6.5 and .target sm_72");
    }
    const auto lane = [&](size_t index) { return rewriter.use(lanes[index], position); };
    if (lanes.size() == 2) {
      rewriter.recompute(position, fmt::format("cvt.pack.sat.{}.s32", type), {lane(1), lane(0)});
    } else {
      const std::string mnemonic = fmt::format("cvt.pack.sat.{}.s32.b32", type);
      const Operand high = rewriter.compute(position, mnemonic, {lane(3), lane(2), Operand::immediate(0)});
      rewriter.recompute(position, mnemonic, {lane(1), lane(0), high});
    }
    context.count("bits.saturating-packs");
    return context.remark(true, position, "clamps and a pack made cvt.pack.sat");
  }
}

// The upper bound of one of the four ranges.
bool namesLimit(const Statement& statement) {
  if (!statement.is(Opcode::Min) && !statement.is(Opcode::Selp)) return false;
  return ir::isInteger(statement.type()) && std::ranges::any_of(statement.operands, [](const Operand& at) {
           return at.isImmediate(INT8_MAX) || at.isImmediate(UINT8_MAX) || at.isImmediate(INT16_MAX) ||
                  at.isImmediate(UINT16_MAX);
         });
}

}  // namespace

void selectSaturatingPacks(PassContext& context) {
  const std::vector<Statement>& body = context.function.body;
  if (std::ranges::count_if(body, namesLimit) < 2) return;
  ir::Bytes bytes(context.function, context.analyses, ir::Bytes::Reach::Block);
  for (Position position = 0; position < body.size(); ++position) {
    if (!mayJoinBytes(body[position]) || !context.isReachable(position)) continue;
    const ir::ValueId id = context.analyses.values().operand(position, 0);
    if (id != ir::kNone && bytes.isShuffle(id) && context.canRewrite(position))
      selectPack(context, position, bytes.of(id));
  }
}

}  // namespace ptxopt::passes
