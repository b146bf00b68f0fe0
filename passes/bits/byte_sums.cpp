// Takes products and distances of bytes out of a sum, four at a time. Addition modulo 2^n has no order.
//   mad t, a0, b0, c;  mad u, a1, b1, t;  ...   =>   dp4a d, a, b, c
//   |a0 - b0| + |a1 - b1| + ... + c             =>   vabsdiff4.add d, a, b, c
//   (a0 - b0)^2 + (a1 - b1)^2 + ... + c         =>   vabsdiff4 t, a, b;  dp4a d, t, t, c
#include <spdlog/fmt/fmt.h>

#include <algorithm>

#include "passes/bits/bits.h"
#include "passes/bits/byte_terms.h"
#include "passes/bits/gather.h"

namespace ptxopt::passes {
namespace {

using ir::Byte;
using ir::Opcode;
using ir::Operand;
using ir::Position;
using ir::Statement;

constexpr size_t kFusedTerm = 0;
// The total of this many fits a signed word, so it can be extended for a 64-bit sum.
constexpr size_t kMostQuads = 8192;

bool isSum(const Statement& statement) {
  using enum Opcode;
  if (!statement.is(Add) && !statement.is(Sub) && !statement.is(Mad) && !statement.is(Sad)) return false;
  const ir::Mnemonic& mnemonic = *statement.mnemonic;
  return ir::isInteger(mnemonic.type) && !statement.isGuarded() && !mnemonic.has(ir::Modifier::Sat) &&
         !mnemonic.has(ir::Modifier::Cc);
}

bool extractsByte(const Statement& statement) {
  switch (statement.opcode()) {
    case Opcode::Prmt:
    case Opcode::Bfe: return true;
    case Opcode::Shr: return statement.operands[2].isImmediate(24) || statement.operands[2].isImmediate(8);
    default: return false;
  }
}

bool isFused(const Statement& sum) { return sum.is(Opcode::Mad) || sum.is(Opcode::Sad); }

struct Place {
  Position sum;
  size_t operand;  // kFusedTerm for what a mad or sad computes.
};

struct Addend {
  ByteTerm term;
  boost::container::static_vector<Place, 2> places;  // Two if the larger and the smaller byte are apart in the sum.
};

Word wordOf(const Lane& lane) {
  return {.value = lane.byte.value, .index = lane.byte.isConstant() ? 0 : lane.byte.index / 4U};
}

// Up to four addends that one instruction computes, each in the lane of its first byte.
struct Quad {
  [[nodiscard]] const ByteTerm& sample() const { return addends.front().term; }

  std::vector<Addend> addends;
  std::array<Byte, 4> a{};
  std::array<Byte, 4> b{};
  bool bIsSigned = false;
};

// A constant from 0 to 127 is as good signed as unsigned.
bool tryToJoin(Quad& quad, const Addend& addend) {
  const ByteTerm& term = addend.term;
  const size_t lane = term.a.byte.index % 4;
  if (!quad.a.at(lane).isZero()) return false;
  const auto needsSign = [](const Lane& at) { return !at.byte.isConstant() || at.byte.index >= 0x80; };
  if (needsSign(term.b)) {
    const auto disagrees = [&](const Addend& at) {
      return needsSign(at.term.b) && at.term.b.isSigned != term.b.isSigned;
    };
    if (std::ranges::any_of(quad.addends, disagrees)) return false;
    quad.bIsSigned = term.b.isSigned;
  }
  quad.a.at(lane) = term.a.byte;
  quad.b.at(lane) = term.b.byte;
  quad.addends.push_back(addend);
  return true;
}

class ByteSumSelection {
 public:
  explicit ByteSumSelection(PassContext& context)
      : context_(context),
        body_(context.function.body),
        bytes_(context.function, context.analyses, ir::Bytes::Reach::Function),
        terms_(bytes_),
        isVisited_(body_.size()) {}

  void run() {
    for (auto root = static_cast<Position>(body_.size()); root-- > 0;) {
      if (isVisited_[root] || !isSum(body_[root]) || !context_.isReachable(root) || !isPartialSum(root, root)) continue;
      std::vector<Quad> quads = formQuads(collect(root));
      std::erase_if(quads, [&](const Quad& quad) { return !pays(quad) || !isSupported(quad); });
      if (quads.size() > kMostQuads) quads.resize(kMostQuads);
      // In another width, the total takes an addition of its own.
      const auto isFull = [](const Quad& quad) { return quad.addends.size() == 4; };
      if (widthOf(root) == 32 ? !quads.empty() : std::ranges::any_of(quads, isFull)) emit(root, quads);
    }
  }

 private:
  [[nodiscard]] unsigned widthOf(Position sum) const { return ir::bitWidth(body_[sum].mnemonic->slotType(0)); }
  [[nodiscard]] std::string moveFor(Position sum) const { return moveOf(widthOf(sum)); }

  [[nodiscard]] bool isPartialSum(Position position, Position root) const {
    const ir::ControlFlow& flow = context_.analyses.flow();
    return flow.blockOf(position) == flow.blockOf(root) &&
           context_.term(position, 0).definition() == &body_[position] && isSum(body_[position]) &&
           context_.canRewrite(position);
  }

  // Walks down through the partial sums that nothing else reads.
  std::vector<Addend> collect(Position root) {
    std::vector<Addend> addends;
    std::multimap<std::pair<Lane, Lane>, Addend> subtracted;
    const auto note = [&](const std::optional<ByteTerm>& term, Place place, bool isNegative) {
      if (!term || isNegative != (term->kind == ByteTerm::Kind::Smaller)) return;
      Addend addend{.term = *term, .places = {place}};
      if (isNegative) {
        subtracted.emplace(std::pair(term->a, term->b), addend);
      } else {
        addends.push_back(addend);
      }
    };
    for (std::vector<std::pair<Position, bool>> work{{root, false}}; !work.empty();) {
      const auto [sum, isNegative] = work.back();
      work.pop_back();
      isVisited_[sum] = true;
      const Statement& statement = body_[sum];
      if (isFused(statement)) note(terms_.matchFused(context_.term(sum, 0)), {sum, kFusedTerm}, isNegative);
      for (size_t operand = isFused(statement) ? 3 : 1; operand < statement.operands.size(); ++operand) {
        const Term input = context_.term(sum, operand);
        const bool isSubtracted = isNegative != (statement.is(Opcode::Sub) && operand == 2);
        if (input.definition() != nullptr && input.hasOneUse() && isPartialSum(input.position(), root)) {
          work.emplace_back(input.position(), isSubtracted);
        } else {
          note(terms_.match(input), {sum, operand}, isSubtracted);
        }
      }
    }
    for (Addend& addend : addends) {
      const auto partner = subtracted.find({addend.term.a, addend.term.b});
      const auto distance =
          partner == subtracted.end() ? std::nullopt : distanceBetween(addend.term, partner->second.term);
      if (!distance) continue;
      addend = {.term = *distance, .places = {addend.places[0], partner->second.places[0]}};
      subtracted.erase(partner);
    }
    std::erase_if(addends, [](const Addend& addend) { return addend.term.kind == ByteTerm::Kind::Larger; });
    std::ranges::reverse(addends);
    return addends;
  }

  static std::vector<Quad> formQuads(std::vector<Addend> addends) {
    std::vector<Quad> quads;
    std::map<std::tuple<ByteTerm::Kind, Word, bool, Word>, size_t> latest;
    for (Addend& addend : addends) {
      ByteTerm& term = addend.term;
      if (wordOf(term.b) < wordOf(term.a)) std::swap(term.a, term.b);
      const auto [entry, isNew] = latest.try_emplace({term.kind, wordOf(term.a), term.a.isSigned, wordOf(term.b)});
      if (!isNew && tryToJoin(quads[entry->second], addend)) continue;
      entry->second = quads.size();
      tryToJoin(quads.emplace_back(), addend);
    }
    return quads;
  }

  // Each addend saves its own instruction, and mostly the one that extracts a byte. One with a constant factor
  // saves less, since the factors need a register and IADD3 takes two lone bytes at a time.
  [[nodiscard]] static bool pays(const Quad& quad) {
    return quad.addends.size() >= (quad.sample().b.byte.isConstant() ? 3 : 2);
  }

  [[nodiscard]] bool isSupported(const Quad& quad) const {
    const bool isProduct = quad.sample().kind != ByteTerm::Kind::Distance;
    if (context_.target().supports(isProduct ? ir::gates::kDotProduct : ir::gates::kVideoBytes)) return true;
    context_.remark(
        false, quad.addends.front().places[0].sum,
        isProduct ? "dp4a needs .version 5.0 and .target sm_61" : "vabsdiff4 needs .version 3.0 and .target sm_30");
    return false;
  }

  // vabsdiff4 takes no immediates.
  Operand zero(Position root) { return context_.rewriter.compute(root, "mov.b32", {Operand::immediate(0)}); }

  Operand accumulate(Position root, const Quad& quad, Operand sum) {
    Rewriter& rewriter = context_.rewriter;
    const ByteTerm& term = quad.sample();
    Gatherer gatherer(context_, bytes_);
    Operand b = gatherer.emit(gatherer.plan(quad.b), root);
    if (term.kind == ByteTerm::Kind::Product) {
      // The other lanes of b are zero, so those of a do not matter.
      const Operand a = useWord(rewriter, context_.function, wordOf(term.a), root);
      context_.count("bits.dot-products");
      return rewriter.compute(
          root, fmt::format("dp4a.{}32.{}32", term.a.isSigned ? 's' : 'u', quad.bIsSigned ? 's' : 'u'), {a, b, sum});
    }
    Operand a = gatherer.emit(gatherer.plan(quad.a), root);
    // Only the unsigned form is one SASS instruction. Adding 128 to both sides keeps their distance.
    for (Operand* side : {&a, &b}) {
      if (term.a.isSigned) *side = rewriter.compute(root, "xor.b32", {*side, Operand::immediate(0x80808080)});
    }
    context_.count("bits.distance-sums");
    if (term.kind == ByteTerm::Kind::Distance) return rewriter.compute(root, "vabsdiff4.u32.u32.u32.add", {a, b, sum});
    const Operand distances = rewriter.compute(root, "vabsdiff4.u32.u32.u32", {a, b, zero(root)});
    return rewriter.compute(root, "dp4a.u32.u32", {distances, distances, sum});
  }

  // The instruction without the addends that were taken from it.
  [[nodiscard]] Statement without(Position sum, const std::vector<size_t>& taken) const {
    Statement rest = body_[sum];
    for (const size_t operand : taken) {
      if (operand != kFusedTerm) {
        rest.operands[operand] = {.kind = Operand::Kind::Immediate, .slot = rest.operands[operand].slot};
      }
    }
    const auto copyOf = [&](size_t index) {
      return context_.rewriter.make(moveFor(sum), {rest.operands[0], rest.operands[index]});
    };
    if (isFused(rest)) return std::ranges::count(taken, kFusedTerm) > 0 ? copyOf(3) : rest;
    if (rest.operands[2].isImmediate(0)) return copyOf(1);
    return rest.is(Opcode::Add) ? copyOf(2) : rest;
  }

  void emit(Position root, const std::vector<Quad>& quads) {
    Rewriter& rewriter = context_.rewriter;
    std::map<Position, std::vector<size_t>> taken;
    for (const Quad& quad : quads) {
      for (const Addend& addend : quad.addends) {
        for (const Place& place : addend.places) taken[place.sum].push_back(place.operand);
      }
    }
    Statement last = taken.contains(root) ? without(root, taken[root]) : body_[root];
    taken.erase(root);
    for (const auto& [sum, operands] : taken) rewriter.replace(sum, without(sum, operands));

    const unsigned width = widthOf(root);
    const Operand rest = rewriter.temporary(width);
    last.operands[0].id = rest.id;
    rewriter.insertBefore(root, std::move(last));
    Operand sum = width == 32 ? rest : zero(root);
    for (const Quad& quad : quads) sum = accumulate(root, quad, sum);
    if (width == 32) {
      rewriter.recompute(root, "mov.b32", {sum});
    } else {
      rewriter.recompute(root, fmt::format("add.s{}", width), {rest, resize(rewriter, root, sum, 32, width, true)});
    }
    context_.remark(true, root, fmt::format("a sum over bytes made {} dp4a or vabsdiff4", quads.size()));
  }

  PassContext& context_;
  const std::vector<Statement>& body_;
  ir::Bytes bytes_;
  ByteTerms terms_;
  std::vector<bool> isVisited_;
};

}  // namespace

void selectByteSums(PassContext& context) {
  if (std::ranges::any_of(context.function.body, extractsByte)) ByteSumSelection(context).run();
}

}  // namespace ptxopt::passes
