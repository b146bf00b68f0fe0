// A word whose bytes, or halves, are the low ends of clamped integers:
//   max.s32 t, a, -128;  min.s32 u, t, 127;  ...  prmt d, ...   =>   cvt.pack.sat.s8.s32.b32, twice
// A clamp may be spelled in any way: it is run on the numbers below, within and above the lane's range.
#include <spdlog/fmt/fmt.h>

#include <algorithm>

#include "ir/bytes.h"
#include "ir/ranges.h"
#include "passes/bits/bits.h"
#include "passes/bits/words.h"

namespace ptxopt::passes {
namespace {

using ir::Opcode;
using ir::Operand;
using ir::Position;
using ir::Range;
using ir::Statement;
using ir::Type;

constexpr std::array kLaneTypes{Type::S8, Type::U8, Type::S16, Type::U16};

// Whether the low bits of the term are x, taken as signed and clamped to the range of the type.
bool isClampOf(const PassContext& context, const Term& term, const Term& x, Type lane) {
  const auto laneBits = static_cast<uint32_t>(ir::lowMask(ir::bitWidth(lane)));
  const auto minusOne = static_cast<uint32_t>(ir::lowMask(x.width()));
  const uint32_t most = ir::isSigned(lane) ? laneBits / 2 : laneBits;
  const uint32_t least = ir::isSigned(lane) ? minusOne - most : 0;
  const auto run = [&](const Range& input) { return ir::rangeOf(term, {{.term = x, .range = input.traced()}}); };
  const auto keeps = [&](const Range& input) { return run(input).copies(input, laneBits); };
  const auto gives = [&](const Range& input, uint32_t bound) {
    const Range result = run(input);
    return result.isConstant() && (result.least & laneBits) == (bound & laneBits);
  };
  const Range above{.least = most + 1, .most = minusOne / 2};
  const Range below{.least = above.most + 1, .most = (least - 1) & minusOne};
  if (!gives(above, most)) return false;
  if (!gives(below, least) && context.analyses.knownBits()[x.value()].max > above.most) return false;
  // A compare may put each bound on either side, so the bounds are run alone.
  if (!keeps(Range::only(most)) || !keeps(Range::only(least))) return false;
  if (!ir::isSigned(lane)) return keeps({.least = 1, .most = most - 1});
  return keeps({.least = 0, .most = most - 1}) && keeps({.least = least + 1, .most = minusOne});
}

// A number that is clamped to make a lane, or a constant that is left as it is.
struct Lane {
  std::optional<Term> source;
  int64_t constant = 0;
  bool savesClamp = false;  // Nothing else reads it.
};

std::optional<Lane> matchLane(const PassContext& context, std::span<const ir::Byte> bytes, Type type) {
  const ir::ValueId id = bytes[0].value;
  uint64_t constant = 0;
  for (size_t index = 0; index < bytes.size(); ++index) {
    const ir::Byte& byte = bytes[index];
    if (id == ir::kNone ? !byte.isConstant() : byte != ir::Byte{.value = id, .index = static_cast<uint8_t>(index)}) {
      return std::nullopt;
    }
    constant |= uint64_t{byte.index} << (8 * index);
  }
  if (id == ir::kNone) return Lane{.constant = ir::signExtend(constant, ir::isSigned(type) ? ir::bitWidth(type) : 64)};

  const ir::Values& values = context.analyses.values();
  if (values.definition(id) == nullptr) return std::nullopt;
  const Term clamped = context.term(values[id].position, values[id].operand);
  for (const Term& x : ir::possibleInputs(clamped)) {
    if (x.width() > ir::bitWidth(type) && x.width() <= 32 && isClampOf(context, clamped, x, type)) {
      return Lane{.source = x, .savesClamp = clamped.hasOneUse()};
    }
  }
  return std::nullopt;
}

// Empty unless all lanes match, and they are all clamps or save two.
std::vector<Lane> matchLanes(const PassContext& context, const ir::ByteMap& map, Type type) {
  const unsigned size = ir::bitWidth(type) / 8;
  std::vector<Lane> lanes;
  for (unsigned first = 0; first < 4; first += size) {
    const auto lane = matchLane(context, std::span(map).subspan(first, size), type);
    if (!lane) return {};
    lanes.push_back(*lane);
  }
  const bool hasOnlyClamps = std::ranges::all_of(lanes, [](const Lane& lane) { return lane.source.has_value(); });
  return hasOnlyClamps || std::ranges::count(lanes, true, &Lane::savesClamp) >= 2 ? lanes : std::vector<Lane>();
}

void emitPack(PassContext& context, Position position, const std::vector<Lane>& lanes, Type type) {
  Rewriter& rewriter = context.rewriter;
  const auto use = [&](size_t index) {
    const std::optional<Term>& source = lanes[index].source;
    if (!source) return Operand::immediate(static_cast<uint64_t>(lanes[index].constant));
    return resize(rewriter, position, rewriter.use(*source, position), source->width(), 32, true);
  };
  if (lanes.size() == 2) {
    rewriter.recompute(position, fmt::format("cvt.pack.sat.{}.s32", ir::nameOf(type)), {use(1), use(0)});
  } else {
    const std::string mnemonic = fmt::format("cvt.pack.sat.{}.s32.b32", ir::nameOf(type));
    const Operand high = rewriter.compute(position, mnemonic, {use(3), use(2), Operand::immediate(0)});
    rewriter.recompute(position, mnemonic, {use(1), use(0), high});
  }
  context.count("bits.saturating-packs");
  context.remark(true, position, "clamps and a pack made cvt.pack.sat");
}

void selectPack(PassContext& context, Position position, const ir::ByteMap& map) {
  for (const Type type : kLaneTypes) {
    const std::vector<Lane> lanes = matchLanes(context, map, type);
    if (lanes.empty()) continue;
    if (!context.target().supports(ir::gates::kPackSaturated)) {
      context.remark(false, position, "cvt.pack.sat needs .version 6.5 and .target sm_72");
    } else if (context.canRewrite(position)) {
      emitPack(context, position, lanes, type);
    }
    return;
  }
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

// A clamp names the upper end of its range, or takes it from the sign of a `not`.
bool mayClamp(const Statement& statement) {
  if (statement.is(Opcode::Not)) return statement.type() == Type::B32;
  if (!statement.is(Opcode::Min) && !statement.is(Opcode::Selp)) return false;
  return ir::isInteger(statement.type()) && std::ranges::any_of(statement.operands, [](const Operand& at) {
           return at.isImmediate(INT8_MAX) || at.isImmediate(UINT8_MAX) || at.isImmediate(INT16_MAX) ||
                  at.isImmediate(UINT16_MAX);
         });
}

}  // namespace

void selectSaturatingPacks(PassContext& context) {
  const std::vector<Statement>& body = context.function.body;
  if (std::ranges::count_if(body, mayClamp) < 2) return;
  ir::Bytes bytes(context.function, context.analyses, ir::Bytes::Reach::Block);
  for (Position position = 0; position < body.size(); ++position) {
    if (!mayJoinBytes(body[position]) || !context.isReachable(position)) continue;
    const ir::ValueId id = context.analyses.values().operand(position, 0);
    if (id != ir::kNone && bytes.isShuffle(id)) selectPack(context, position, bytes.of(id));
  }
}

}  // namespace ptxopt::passes
