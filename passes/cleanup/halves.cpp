// Gives each way of taking a 64-bit value apart, or putting one together, the one spelling `mov.b64` with braces.
#include <algorithm>
#include <array>

#include "passes/cleanup/cleanup.h"

namespace ptxopt::passes {
namespace {

using ir::Opcode;
using ir::Operand;
using ir::Position;
using ir::Statement;

bool isConversion(const Statement& statement, unsigned to, unsigned from) {
  if (!statement.is(Opcode::Cvt) || statement.mnemonic->modifiers != 0) return false;
  const ir::Type source = statement.mnemonic->sourceType;
  return ir::isInteger(statement.type()) && ir::isInteger(source) && ir::bitWidth(statement.type()) == to &&
         ir::bitWidth(source) == from;
}

// `mov.b64 {lo, hi}, x` if the braces are in slot 0, and `mov.b64 x, {lo, hi}` if in slot 1.
bool movesHalves(const Statement& statement, unsigned bracedSlot) {
  return statement.is(Opcode::Mov) && statement.type() == ir::Type::B64 && statement.slot(bracedSlot).size() == 2;
}

// An instruction that writes one half of `whole` to a register, or both.
struct Extraction {
  Term whole;
  Position position;
  std::array<Operand, 2> halves;  // A sink for a half that is not used.
};

std::optional<Extraction> matchExtraction(PassContext& context, Position position) {
  const Statement& statement = context.function.body[position];
  const auto half = [&](size_t index) {
    const ir::ValueId value = context.analyses.values().operand(position, index);
    const bool isUsed = value != ir::kNone && (context.analyses.values()[value].useCount > 0 ||
                                               context.analyses.values().isPinned(statement.operands[index].id));
    return isUsed ? Operand::reg(statement.operands[index].id) : Operand{};
  };
  if (movesHalves(statement, 0)) return Extraction{context.term(position, 2), position, {half(0), half(1)}};
  if (context.term(position, 0).width() != 32) return std::nullopt;
  const Term source = context.term(position, 1);
  if (source.is(Opcode::Shr) && source.width() == 64 && source[1].constant() == 32 && source.hasOneUse()) {
    return Extraction{source[0], position, {Operand{}, half(0)}};
  }
  return Extraction{source, position, {half(0), Operand{}}};
}

// Replaces the instruction by copies of the halves.
void replaceByCopies(PassContext& context, const Extraction& extraction, const std::array<Operand, 2>& sources) {
  Rewriter& rewriter = context.rewriter;
  for (size_t half = 0; half < 2; ++half) {
    const Operand& target = extraction.halves.at(half);
    if (!target.isRegister() || (sources.at(half).isRegister() && sources.at(half).id == target.id)) continue;
    rewriter.insertBefore(extraction.position, rewriter.make("mov.b32", {target, sources.at(half)}));
  }
  rewriter.erase(extraction.position);
}

// mov.b64 x, {a, b};  mov.b64 {lo, hi}, x   =>   mov.b32 lo, a;  mov.b32 hi, b
void foldIntoPack(PassContext& context, const Extraction& extraction) {
  std::array<Operand, 2> sources;
  for (size_t half = 0; half < 2; ++half) {
    if (!extraction.halves.at(half).isRegister()) continue;
    sources.at(half) = context.rewriter.use(extraction.whole[half], extraction.position);
  }
  // The first copy must not overwrite the source of the second.
  if (sources[1].isRegister() && extraction.halves[0].isRegister() && sources[1].id == extraction.halves[0].id) {
    const Operand saved = context.rewriter.temporary(32);
    context.rewriter.insertBefore(extraction.position, context.rewriter.make("mov.b32", {saved, sources[1]}));
    sources[1] = saved;
  }
  replaceByCopies(context, extraction, sources);
  context.count("halves.cancelled");
}

// cvt.u32.u64 lo, x;  shr.u64 t, x, 32;  cvt.u32.u64 hi, t   =>   mov.b64 {lo, hi}, x
void mergeExtractions(PassContext& context, std::span<const Extraction> group) {
  std::array<Operand, 2> halves;
  for (size_t half = 0; half < 2; ++half) {
    const auto first =
        std::ranges::find_if(group, [&](const Extraction& at) { return at.halves.at(half).isRegister(); });
    if (first == group.end()) return;
    halves.at(half) = first->halves.at(half);
  }
  for (Operand& half : halves) {
    const bool canMoveUp = context.analyses.values().isAssignedOnce(half.id);
    if (!canMoveUp || !ir::isUntyped(context.function.typeOf(half.id))) half = context.rewriter.temporary(32);
  }
  const Position first = group.front().position;
  const Operand whole = context.rewriter.use(group.front().whole, first);
  context.rewriter.insertBefore(first, context.rewriter.make("mov.b64", {ir::Slot::vector(halves), whole}));
  for (const Extraction& extraction : group) replaceByCopies(context, extraction, halves);
  context.count("halves.splits");
}

// The 32-bit register that was extended to give the term.
std::optional<Term> matchExtension(const Term& term, bool needsZeros) {
  if (term.definition() == nullptr || !isConversion(*term.definition(), 64, 32) || term[0].width() != 32) return {};
  if (needsZeros && ir::isSigned(term.mnemonic().sourceType)) return {};
  return term[0];
}

std::optional<std::pair<Term, Term>> matchPack(const Term& packed) {
  if (packed.is(Opcode::Bfi)) {
    if (packed[2].constant() != 32 || packed[3].constant() != 32) return {};
    const auto high = matchExtension(packed[0], false);
    const auto low = matchExtension(packed[1], false);
    return low && high ? std::optional(std::pair(*low, *high)) : std::nullopt;
  }
  if (!packed.is(Opcode::Or)) return {};
  for (const auto& [extended, shifted] : packed.eitherOrder()) {
    if (!shifted.is(Opcode::Shl) || shifted[1].constant() != 32) continue;
    const auto low = matchExtension(extended, true);
    const auto high = matchExtension(shifted[0], false);
    if (low && high) return std::pair(*low, *high);
  }
  return {};
}

// cvt.u64.u32 a, lo;  cvt.u64.u32 b, hi;  shl.b64 c, b, 32;  or.b64 x, a, c   =>   mov.b64 x, {lo, hi}
void mergePack(PassContext& context, Position position) {
  const auto halves = matchPack(context.term(position, 0));
  if (!halves || !context.canRewrite(position)) return;
  Rewriter& rewriter = context.rewriter;
  const std::array sources{rewriter.use(halves->first, position), rewriter.use(halves->second, position)};
  rewriter.recompute(position, "mov.b64", {ir::Slot::vector(sources)});
  context.count("halves.packs");
}

}  // namespace

void mergeHalves(PassContext& context) {
  const std::vector<Statement>& body = context.function.body;
  std::vector<Extraction> extractions;
  for (Position position = 0; position < body.size(); ++position) {
    const Statement& statement = body[position];
    const bool mayPack = (statement.is(Opcode::Or) || statement.is(Opcode::Bfi)) && statement.type() == ir::Type::B64;
    if (!mayPack && !isConversion(statement, 32, 64) && !movesHalves(statement, 0)) continue;
    if (statement.isGuarded() || !context.isReachable(position)) continue;
    if (mayPack) {
      mergePack(context, position);
    } else if (const auto found = matchExtraction(context, position); found && context.canRewrite(position)) {
      if (found->whole.definition() != nullptr && movesHalves(*found->whole.definition(), 1)) {
        foldIntoPack(context, *found);
      } else if (found->whole.value() != ir::kNone && found->whole.value() != ir::Values::kUndefined) {
        extractions.push_back(*found);
      }
    }
  }

  const auto groupOf = [&](const Extraction& extraction) {
    return std::pair(extraction.whole.value(), context.analyses.flow().blockOf(extraction.position));
  };
  std::ranges::stable_sort(extractions, {}, groupOf);
  for (auto first = extractions.begin(); first != extractions.end();) {
    const auto last = std::ranges::upper_bound(first, extractions.end(), groupOf(*first), {}, groupOf);
    if (last - first > 1) mergeExtractions(context, {first, last});
    first = last;
  }
}

}  // namespace ptxopt::passes
