// Widens the loops that compilers make of struct copies, memcpy and memset. Where alignment has no proof, the wide
// code stands behind a run-time test and the loop stays for pointers that fail it. Overlap needs no test: two aligned
// addresses are a whole number of chunks apart, and the chunks are copied in the order of the bytes.
#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <map>
#include <set>

#include "ir/alignment.h"
#include "passes/bits/words.h"
#include "passes/memory/byte_loop.h"
#include "passes/memory/memory.h"
#include "passes/memory/pieces.h"
#include "passes/memory/variable_alignment.h"

namespace ptxopt::passes {
namespace {

using ir::Opcode;
using ir::Operand;
using ir::Position;
using ir::Statement;

constexpr unsigned kWidestChunk = 16;
constexpr uint64_t kFewestTrips = 8;
constexpr uint64_t kMostUnrolledChunks = 64;
// ptxas unrolls a loop of this length in full.
constexpr uint64_t kMostTripsOverWords = 128;

unsigned alignmentOf(uint64_t number) { return 1U << std::countr_zero(number | kWidestChunk); }

// Whether the loop is entered from `and t, x, mask;  setp.ne p, t, 0;  @p bra`, as the one that this pass leaves is.
bool followsAlignmentTest(const PassContext& context, const ByteLoop& loop) {
  const ir::ControlFlow& flow = context.analyses.flow();
  const ir::Values& values = context.analyses.values();
  const ir::Block& entry = flow[flow[loop.block].dominator];
  const ir::ValueId condition = entry.end > entry.begin ? values.guard(entry.end - 1) : ir::kNone;
  if (values.definition(condition) == nullptr) return false;
  const Term test = context.term(values[condition].position, 0);
  return test.is(Opcode::Setp) && test[1].constant() == 0 && test[0].is(Opcode::And) &&
         test[0][1].constant().value_or(kWidestChunk) < kWidestChunk;
}

bool isWorthWidening(const PassContext& context, const ByteLoop& loop) {
  if (loop.size > 1) return loop.trips >= kFewestTrips && loop.trips <= kMostTripsOverWords;
  return (loop.trips == 0 || loop.trips >= kFewestTrips) && !(loop.isRolled && followsAlignmentTest(context, loop));
}

class LoopWidener {
 public:
  LoopWidener(PassContext& context, ir::Addresses& addresses, ir::Alignment& alignment, const ByteLoop& loop)
      : context_(context),
        rewriter_(context.rewriter),
        body_(context.function.body),
        addresses_(addresses),
        alignment_(alignment),
        loop_(loop),
        block_(context.analyses.flow()[loop.block]),
        at_(block_.begin + 1) {}

  void run(VariableAligner& aligner) {
    chooseChunk();
    if (alignArrays(aligner)) return;
    if (const std::string_view reason = findObstacle(); !reason.empty()) {
      return context_.remark(false, loop_.store, fmt::format("byte loop not widened: {}", reason));
    }
    const bool needsTest = std::ranges::any_of(sides_, [&](const Side& side) { return side.proven < chunk_; });

    erasePragmas();
    const Operand narrowLoop = newLabel();
    computeTrip();
    if (needsTest) testAlignment(narrowLoop);
    if (loop_.isFill()) spreadFill();
    if (loop_.trips == 0) {
      emitLeadingChunks(narrowLoop);
      keepLoop(narrowLoop);
    } else if (needsTest) {
      emitAllChunks();
      const Operand done = newLabel();
      emit("bra", {done});
      keepLoop(narrowLoop);
      rewriter_.insertAfter(block_.end - 1, Statement::label(done.id));
    } else {
      emitAllChunks();
      eraseLoop();
    }
    context_.count("memory.byte-loops");
    context_.remark(
        true, loop_.store,
        fmt::format("byte loop widened to {} bytes{}", chunk_, needsTest ? ", behind an alignment test" : ""));
  }

 private:
  struct Side {
    Position access;
    bool isInVariable;
    unsigned proven;
    unsigned likely;  // If the pointers in the address are aligned.
    Operand address;  // On the next trip.
  };

  [[nodiscard]] uint64_t length() const { return loop_.trips * loop_.size; }

  // Addresses that are the same way past a boundary are aligned after a head of smaller pieces.
  void chooseChunk() {
    const auto tryHead = [&](unsigned head) {
      std::vector<Side> sides;
      if (!loop_.isFill()) sides.push_back(describe(loop_.load, loop_.source, head));
      sides.push_back(describe(loop_.store, loop_.destination, head));
      const unsigned chunk = std::ranges::min(sides, {}, &Side::likely).likely;
      if (chunk <= chunk_) return;
      sides_ = std::move(sides);
      chunk_ = chunk;
      head_ = head % chunk;
    };
    tryHead(0);
    const auto head =
        static_cast<unsigned>(-alignment_.reduce(loop_.destination, kWidestChunk).constant) % kWidestChunk;
    if (head % loop_.size == 0 && length() >= 2 * kWidestChunk) tryHead(head);
  }

  // Returns whether it raised the alignment of an array that alone keeps the chunks small.
  bool alignArrays(VariableAligner& aligner) const {
    const auto isLimit = [&](const Side& side) { return side.likely == chunk_; };
    const auto isOtherLimit = [&](const Side& side) { return isLimit(side) && !side.isInVariable; };
    if (chunk_ == kWidestChunk || std::ranges::any_of(sides_, isOtherLimit)) return false;
    return std::ranges::count_if(
               sides_, [&](const Side& side) { return isLimit(side) && aligner.alignArrayOf(side.access); }) > 0;
  }

  Side describe(Position access, ir::LinearForm start, unsigned head) {
    start.constant += head;
    const ir::Residue residue = alignment_.residueOf(start, at_, 2, kWidestChunk);
    const unsigned proven = alignmentOf(residue.remainder | residue.modulus);
    const ir::LinearForm reduced = alignment_.reduce(start, kWidestChunk);
    unsigned likely = alignmentOf(static_cast<uint64_t>(reduced.constant));
    for (const ir::Summand& summand : reduced.summands) likely = std::min(likely, likelyAlignment(summand));
    const bool isInVariable = std::ranges::any_of(reduced.summands, [&](const ir::Summand& summand) {
      const ir::Atom& atom = addresses_[summand.atom];
      return atom.kind == ir::Atom::Kind::Address &&
             (atom.variable->space == ir::Space::Local || atom.variable->space == ir::Space::Shared);
    });
    return {.access = access,
            .isInVariable = isInVariable,
            .proven = proven,
            .likely = residue.remainder == 0 ? std::max(likely, proven) : proven};
  }

  [[nodiscard]] unsigned likelyAlignment(const ir::Summand& summand) const {
    const ir::Atom::Kind kind = addresses_[summand.atom].kind;
    // A scaled index, or a variable, is no better aligned than is known.
    if (summand.factor % 2 == 0 || kind == ir::Atom::Kind::Address) {
      return 1U << std::min(addresses_.trailingZeros({.summands = {summand}}), 4U);
    }
    // A parameter points to the start of an allocation, and anything else to an element of the size that is copied.
    return kind == ir::Atom::Kind::Parameter ? kWidestChunk : std::max(alignmentOf(length()), 4U);
  }

  [[nodiscard]] std::string_view findObstacle() const {
    for (const Side& side : sides_) {
      const Statement& access = body_[side.access];
      if (std::abs(access.operands[ir::Access::addressIndex(access)].offset()) > INT16_MAX) {
        return "its offset is large";
      }
      const bool isGlobal = access.mnemonic->space == ir::Space::Global;
      if (!context_.canRewrite(side.access) || (!isGlobal && context_.analyses.fusion().passesThroughMemory())) {
        return "ptxas might then fuse another multiply and add";
      }
    }
    if (loop_.isFill() && loop_.size > 4 && context_.term(loop_.store, 1).constant() != 0) {
      return "it fills with 64 bits";
    }
    return chunk_ <= loop_.size ? "an address is not likely to be aligned" : "";
  }

  void erasePragmas() {
    for (Position position = block_.begin; position < block_.end; ++position) {
      if (body_[position].kind != Statement::Kind::Pragma) continue;
      rewriter_.erase(position);
      at_ = position + 1;
    }
  }

  // Repeats the loop's pure instructions in new registers, which gives the operands of its next trip.
  void computeTrip() {
    std::map<ir::RegisterId, ir::RegisterId> renamed;
    std::set<ir::RegisterId> fromLoad;  // The load is not repeated, so neither is what reads its result.
    const auto isFromLoad = [&](const Operand& operand) {
      return operand.isRegister() && fromLoad.contains(operand.id);
    };
    for (Position position = block_.begin; position + 1 < block_.end; ++position) {
      Statement statement = body_[position];
      if (!statement.isInstruction()) continue;
      for (Operand& operand : statement.operands) {
        if (operand.isRegister() && !operand.written && renamed.contains(operand.id)) operand.id = renamed[operand.id];
      }
      const bool needsLoad = position == loop_.load || std::ranges::any_of(statement.operands, isFromLoad);
      for (Operand& operand : statement.operands) {
        if (!operand.isRegister() || !operand.written) continue;
        const ir::RegisterId fresh = context_.function.addRegister(context_.function.typeOf(operand.id));
        if (needsLoad) fromLoad.insert(fresh);
        renamed[std::exchange(operand.id, fresh)] = fresh;
      }
      if (position == loop_.exitTest) exitTest_ = statement.operands;
      if (position == loop_.store) stored_ = statement.operands[1];
      if (const auto side = std::ranges::find(sides_, position, &Side::access); side != sides_.end()) {
        side->address = statement.operands[ir::Access::addressIndex(statement)];
      } else if (!needsLoad) {
        rewriter_.insertBefore(at_, std::move(statement));
      }
    }
  }

  [[nodiscard]] unsigned widthOf(const Operand& reg) const { return ir::bitWidth(context_.function.typeOf(reg.id)); }
  Operand newLabel() { return Operand::symbol(context_.function.addLabel()); }

  void emit(std::string_view mnemonic, std::initializer_list<ir::Slot> slots) {
    rewriter_.insertBefore(at_, rewriter_.make(mnemonic, slots));
  }

  void branch(Operand condition, Operand target, bool isNegated = false) {
    rewriter_.insertBefore(at_, rewriter_.makeBranch(condition, target, isNegated));
  }

  void advance(ir::RegisterId id, int64_t amount) {
    const Operand reg = Operand::reg(id);
    emit(fmt::format("add.s{}", widthOf(reg)), {reg, reg, Operand::immediate(static_cast<uint64_t>(amount))});
  }

  void testAlignment(Operand narrowLoop) {
    Operand bits = Operand::immediate(0);
    for (const Side& side : sides_) {
      if (side.proven >= chunk_) continue;
      Operand low = resize(rewriter_, at_, Operand::reg(side.address.id), widthOf(side.address), 32, false);
      if (const uint64_t offset = (side.address.bits + head_) % chunk_; offset != 0) {
        low = rewriter_.compute(at_, "add.s32", {low, Operand::immediate(offset)});
      }
      bits = bits.isRegister() ? rewriter_.compute(at_, "or.b32", {bits, low}) : low;
    }
    const Operand excess = rewriter_.compute(at_, "and.b32", {bits, Operand::immediate(chunk_ - 1)});
    branch(rewriter_.compute(at_, "setp.ne.b32", {excess, Operand::immediate(0)}), narrowLoop);
    context_.count("memory.alignment-tests");
  }

  // Repeats what is stored to fill a word.
  void spreadFill() {
    const unsigned size = std::min(loop_.size, 4U);
    if (const auto constant = context_.term(loop_.store, 1).constant()) {
      fill_ = Operand::immediate((*constant & ir::lowMask(8 * size)) * (UINT32_MAX / ir::lowMask(8 * size)));
      return;
    }
    unsigned selector = 0;
    for (unsigned byte = 0; byte < 4; ++byte) selector |= (byte % size) << (4 * byte);
    const Operand word = resize(rewriter_, at_, stored_, widthOf(stored_), 32, false);
    fill_ = permute(rewriter_, at_, word, Operand::immediate(0), selector);
  }

  void emitChunk(int64_t offset, unsigned size) {
    std::vector<Operand> words(std::max(1U, size / 4), fill_);
    if (!loop_.isFill()) std::ranges::generate(words, [&] { return rewriter_.temporary(32); });
    for (const Side& side : sides_) {
      const Operand address = side.address.at(side.address.offset() + offset);
      rewriter_.insertBefore(
          at_, makeAccess(rewriter_, qualifiersOf(*body_[side.access].mnemonic), address, words, std::min(size, 4U)));
    }
  }

  // Moves the addresses on by as much as it has done.
  void emitWideLoop(int64_t offset, uint64_t trips) {
    for (Side& side : sides_) {
      const std::string mov = moveOf(widthOf(side.address));
      side.address.id = rewriter_.compute(at_, mov, {Operand::reg(side.address.id)}).id;
    }
    const Operand left = rewriter_.compute(at_, "mov.b32", {Operand::immediate(trips)});
    const Operand top = newLabel();
    rewriter_.insertBefore(at_, Statement::label(top.id));
    emitChunk(offset, chunk_);
    for (const Side& side : sides_) advance(side.address.id, chunk_);
    advance(left.id, -1);
    branch(rewriter_.compute(at_, "setp.ne.s32", {left, Operand::immediate(0)}), top);
  }

  // For a constant length.
  void emitAllChunks() {
    int64_t offset = 0;
    for (unsigned size = 1; size < chunk_; size *= 2) {
      if ((head_ & size) == 0) continue;
      emitChunk(offset, size);
      offset += size;
    }
    uint64_t rest = length() - head_;
    if (rest / chunk_ > kMostUnrolledChunks) {
      emitWideLoop(offset, rest / chunk_);
      rest %= chunk_;
    }
    for (unsigned size = chunk_; size > 0; size /= 2) {
      for (; rest >= size; rest -= size, offset += size) emitChunk(offset, size);
    }
  }

  // For a run-time length. A chunk takes the place of the next trips if the exit test is sure to pass on all of them.
  // So the narrow loop makes at least the last trip. With several ways in, it is not matched again.
  void emitLeadingChunks(Operand narrowLoop) {
    branch(exitTest_[0], narrowLoop, !body_[block_.end - 1].guardNegated);
    const int64_t trips = chunk_ / loop_.size;
    const int64_t stride = trips * std::abs(loop_.testedStep);
    const unsigned width = ir::bitWidth(body_[loop_.exitTest].type());
    const bool rises = loop_.testedStep > 0;
    const Operand distance =
        rewriter_.compute(at_, fmt::format("sub.s{}", width), {exitTest_[rises ? 2 : 1], exitTest_[rises ? 1 : 2]});
    const auto hasRoom = [&] {
      return rewriter_.compute(at_, fmt::format("setp.ge.u{}", width), {distance, Operand::immediate(stride)});
    };
    branch(hasRoom(), narrowLoop, true);

    const Operand top = newLabel();
    beginRolledLoop(top);
    computeTrip();
    emitChunk(0, chunk_);
    for (const auto& [reg, step] : loop_.counters) advance(reg, trips * step);
    advance(distance.id, -stride);
    branch(hasRoom(), top);
  }

  void beginRolledLoop(Operand label) {
    rewriter_.insertBefore(at_, Statement::label(label.id));
    rewriter_.insertBefore(at_, Statement::noUnroll());
  }

  void keepLoop(Operand label) {
    beginRolledLoop(label);
    Statement back = body_[block_.end - 1];
    back.operands[0].id = label.id;
    rewriter_.replace(block_.end - 1, std::move(back));
  }

  void eraseLoop() {
    for (Position position = block_.begin + 1; position < block_.end; ++position) {
      if (body_[position].isInstruction()) rewriter_.erase(position);
    }
  }

  PassContext& context_;
  Rewriter& rewriter_;
  const std::vector<Statement>& body_;
  ir::Addresses& addresses_;
  ir::Alignment& alignment_;
  const ByteLoop& loop_;
  const ir::Block& block_;
  Position at_;              // New code goes right after the loop's label, so that every way in leads to it.
  std::vector<Side> sides_;  // The load, if any, then the store.
  unsigned chunk_ = 0;
  unsigned head_ = 0;  // The bytes before the first chunk.
  Operand fill_;       // A word of what a fill stores.
  // Operands of the next trip.
  Operand stored_;
  ir::Operands exitTest_;
};

}  // namespace

void widenByteLoops(PassContext& context) {
  if (!context.target().supports(ir::gates::kPermute)) return;
  const std::vector<Statement>& body = context.function.body;
  const ir::ControlFlow& flow = context.analyses.flow();
  ir::Addresses addresses(context.function, context.analyses);
  std::optional<ir::Alignment> alignment;
  VariableAligner aligner(context);
  for (const ir::BlockId id : flow.preorder()) {
    const ir::Block& block = flow[id];
    if (std::ranges::count(block.successors, id) == 0 || !body[block.end - 1].isGuarded()) continue;
    const auto loop = matchByteLoop(context, addresses, id);
    if (!loop || !isWorthWidening(context, *loop)) continue;
    if (!alignment) {
      alignment.emplace(context.function, context.analyses, addresses,
                        ir::Alignment::Assumptions{.ofPointerParameters = context.options.assumedAlignment});
    }
    LoopWidener(context, addresses, *alignment, *loop).run(aligner);
  }
}

}  // namespace ptxopt::passes
