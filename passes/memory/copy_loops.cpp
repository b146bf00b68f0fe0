// Widens the byte loops that LLVM makes of struct copies and memset. Where alignment has no proof, the wide code
// stands behind a run-time test and the loop stays for pointers that fail it. Overlap needs no test: two aligned
// addresses are a whole number of chunks apart, and the chunks are copied in the order of the bytes.
#include <spdlog/fmt/fmt.h>

#include <algorithm>

#include "ir/alignment.h"
#include "passes/bits/words.h"
#include "passes/memory/byte_loop.h"
#include "passes/memory/memory.h"
#include "passes/memory/pieces.h"

namespace ptxopt::passes {
namespace {

using ir::Opcode;
using ir::Operand;
using ir::Position;
using ir::Statement;

constexpr unsigned kWidestChunk = 16;
constexpr uint64_t kShortestLoop = 8;
constexpr uint64_t kMostUnrolledChunks = 64;

unsigned alignmentOf(uint64_t number) { return 1U << std::countr_zero(number | kWidestChunk); }

bool isPragma(const Statement& statement) { return statement.kind == Statement::Kind::Pragma; }

// Whether the loop is entered from `and t, x, mask;  setp.ne p, t, 0;  @p bra`, as the one that this pass leaves is.
bool followsAlignmentTest(const PassContext& context, const ByteLoop& loop) {
  const ir::ControlFlow& flow = context.analyses.flow();
  const ir::Values& values = context.analyses.values();
  const ir::Block& entry = flow[flow[loop.block].dominator];
  const ir::ValueId condition = entry.end > entry.begin ? values.guard(entry.end - 1) : ir::kNone;
  if (values.definition(condition) == nullptr) return false;
  const Term test = context.term(values[condition].position, 0);
  if (!test.is(Opcode::Setp) || test[1].constant() != 0 || !test[0].is(Opcode::And)) return false;
  const uint64_t mask = test[0][1].constant().value_or(kWidestChunk);
  const auto body = context.function.body.begin();
  return mask < kWidestChunk && std::any_of(body + flow[loop.block].begin, body + flow[loop.block].end, isPragma);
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

  void run() {
    if (loop_.load != ir::kNone) sides_.push_back(describe(loop_.load, loop_.source));
    sides_.push_back(describe(loop_.store, loop_.destination));
    if (const std::string_view reason = findObstacle(); !reason.empty()) {
      return context_.remark(false, loop_.store, fmt::format("byte loop not widened: {}", reason));
    }
    const bool needsTest = std::ranges::any_of(sides_, [&](const Side& side) { return side.proven < chunk_; });

    const Operand fallback = Operand::symbol(context_.function.addLabel());
    for (Position position = block_.begin; position < block_.end; ++position) {
      if (!isPragma(body_[position])) continue;
      rewriter_.erase(position);
      at_ = std::max(at_, position + 1);
    }
    computeFirstTrip();
    if (needsTest) testAlignment(fallback);
    emitChunks();
    needsTest ? keepLoop(fallback) : eraseLoop();
    context_.count("memory.byte-loops");
    context_.remark(true, loop_.store,
                    fmt::format("byte loop of {} trips widened to {} bytes{}", loop_.length, chunk_,
                                needsTest ? ", behind an alignment test" : ""));
  }

 private:
  struct Side {
    Position access;
    unsigned proven;
    unsigned likely;  // If the pointers in the address are aligned.
    Operand address;
  };

  Side describe(Position access, const ir::LinearForm& start) {
    const ir::Residue residue = alignment_.residueOf(start, at_, 2, kWidestChunk);
    const unsigned proven = alignmentOf(residue.remainder | residue.modulus);
    const ir::LinearForm reduced = alignment_.reduce(start, kWidestChunk);
    unsigned likely = alignmentOf(static_cast<uint64_t>(reduced.constant));
    for (const auto& [id, factor] : reduced.summands) {
      const ir::Atom& atom = addresses_[id];
      // An element of an array is no better aligned than its size, and a variable than its declaration.
      unsigned ofAtom = atom.kind == ir::Atom::Kind::Parameter ? kWidestChunk : std::max(alignmentOf(loop_.length), 4U);
      if (factor % 2 == 0 || atom.kind == ir::Atom::Kind::Address)
        ofAtom = 1U << std::min(addresses_.trailingZeros({.summands = {{id, factor}}}), 4U);
      likely = std::min(likely, ofAtom);
    }
    return {.access = access, .proven = proven, .likely = residue.remainder == 0 ? std::max(likely, proven) : proven};
  }

  std::string_view findObstacle() {
    for (const Side& side : sides_) {
      const Statement& access = body_[side.access];
      const Operand& address = access.operands[ir::Access::addressIndex(access)];
      if (!address.isRegister() || std::abs(address.offset()) > INT16_MAX) return "its address is not in a register";
      const bool isPrivate = access.mnemonic->space != ir::Space::Global;
      if (!context_.canRewrite(side.access) || (isPrivate && context_.analyses.fusion().passesThroughMemory())) {
        return "ptxas might then fuse another multiply and add";
      }
      chunk_ = std::min(chunk_, side.likely);
    }
    return chunk_ == 1 ? "an address is not likely to be aligned" : "";
  }

  // Repeats the loop's pure instructions in new registers, which gives the first addresses and the byte to fill with.
  void computeFirstTrip() {
    std::map<ir::RegisterId, ir::RegisterId> renamed;
    const auto rename = [&](Operand operand) {
      if (operand.isRegister() && renamed.contains(operand.id)) operand.id = renamed[operand.id];
      return operand;
    };
    for (Position position = block_.begin; position <= loop_.store; ++position) {
      Statement statement = body_[position];
      if (!statement.isInstruction()) continue;
      for (Operand& operand : statement.operands) operand = rename(operand);
      if (const auto side = std::ranges::find(sides_, position, &Side::access); side != sides_.end()) {
        side->address = statement.operands[ir::Access::addressIndex(statement)];
        if (position == loop_.store) fill_ = statement.operands[1];
        continue;
      }
      for (size_t index = 0; index < statement.operands.size(); ++index) {
        Operand& operand = statement.operands[index];
        if (!operand.isRegister() || !operand.written) continue;
        operand.id = renamed[body_[position].operands[index].id] =
            context_.function.addRegister(context_.function.typeOf(operand.id));
      }
      rewriter_.insertBefore(at_, std::move(statement));
    }
  }

  [[nodiscard]] unsigned widthOf(const Operand& reg) const { return ir::bitWidth(context_.function.typeOf(reg.id)); }

  void branch(Operand condition, Operand target) {
    Statement jump = rewriter_.make("bra", {target});
    jump.guard = condition.id;
    rewriter_.insertBefore(at_, std::move(jump));
  }

  void testAlignment(Operand fallback) {
    std::optional<Operand> bits;
    for (const Side& side : sides_) {
      if (side.proven >= chunk_) continue;
      Operand low = resize(rewriter_, at_, Operand::reg(side.address.id), widthOf(side.address), 32, false);
      if (side.address.offset() != 0)
        low = rewriter_.compute(at_, "add.s32", {low, Operand::immediate(side.address.bits)});
      bits = bits ? rewriter_.compute(at_, "or.b32", {*bits, low}) : low;
    }
    const Operand excess =
        rewriter_.compute(at_, "and.b32", {bits.value_or(Operand::immediate(0)), Operand::immediate(chunk_ - 1)});
    branch(rewriter_.compute(at_, "setp.ne.b32", {excess, Operand::immediate(0)}), fallback);
    context_.count("memory.alignment-tests");
  }

  void emitChunks() {
    if (loop_.load == ir::kNone) {
      const auto constant = context_.term(loop_.store, 1).constant();
      fill_ = constant ? Operand::immediate((*constant & 0xff) * 0x01010101)
                       : permute(rewriter_, at_, resize(rewriter_, at_, fill_, widthOf(fill_), 32, false),
                                 Operand::immediate(0), 0);
    }
    uint64_t rest = loop_.length;
    if (rest / chunk_ > kMostUnrolledChunks) {
      emitWideLoop(rest / chunk_);
      rest %= chunk_;
    }
    int64_t offset = 0;
    for (unsigned size = chunk_; size > 0; size /= 2) {
      for (; rest >= size; rest -= size, offset += size) emitChunk(offset, size);
    }
  }

  // Leaves the addresses at the end of what it has done.
  void emitWideLoop(uint64_t trips) {
    for (Side& side : sides_) {
      const std::string mov = fmt::format("mov.b{}", widthOf(side.address));
      side.address.id = rewriter_.compute(at_, mov, {Operand::reg(side.address.id)}).id;
    }
    const Operand left = rewriter_.compute(at_, "mov.b32", {Operand::immediate(trips)});
    const ir::SymbolId top = context_.function.addLabel();
    rewriter_.insertBefore(at_, Statement::label(top));
    emitChunk(0, chunk_);
    for (const Side& side : sides_) {
      const Operand pointer = Operand::reg(side.address.id);
      rewriter_.insertBefore(at_, rewriter_.make(fmt::format("add.s{}", widthOf(pointer)),
                                                 {pointer, pointer, Operand::immediate(chunk_)}));
    }
    rewriter_.insertBefore(at_, rewriter_.make("sub.s32", {left, left, Operand::immediate(1)}));
    branch(rewriter_.compute(at_, "setp.ne.s32", {left, Operand::immediate(0)}), Operand::symbol(top));
  }

  void emitChunk(int64_t offset, unsigned size) {
    std::vector<Operand> words(std::max(1U, size / 4), fill_);
    if (loop_.load != ir::kNone) std::ranges::generate(words, [&] { return rewriter_.temporary(32); });
    for (const Side& side : sides_) {
      const Operand address = side.address.at(side.address.offset() + offset);
      rewriter_.insertBefore(
          at_, makeAccess(rewriter_, qualifiersOf(*body_[side.access].mnemonic), address, words, std::min(size, 4U)));
    }
  }

  void keepLoop(Operand fallback) {
    const ir::SymbolId done = context_.function.addLabel();
    rewriter_.insertBefore(at_, rewriter_.make("bra", {Operand::symbol(done)}));
    rewriter_.insertBefore(at_, Statement::label(fallback.id));
    rewriter_.insertBefore(at_, Statement::noUnroll());
    Statement back = body_[block_.end - 1];
    back.operands[0].id = fallback.id;
    rewriter_.replace(block_.end - 1, std::move(back));
    rewriter_.insertAfter(block_.end - 1, Statement::label(done));
  }

  void eraseLoop() {
    for (Position position = block_.begin + 1; position < block_.end; ++position) {
      if (body_[position].kind == Statement::Kind::Instruction) rewriter_.erase(position);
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
  unsigned chunk_ = kWidestChunk;
  Operand fill_;
};

bool storesByte(const Statement& statement) { return statement.is(Opcode::St) && ir::Access::sizeOf(statement) == 1; }

}  // namespace

void widenByteLoops(PassContext& context) {
  const std::vector<Statement>& body = context.function.body;
  if (std::ranges::none_of(body, storesByte) || !context.target().supports(ir::gates::kPermute)) return;
  const ir::ControlFlow& flow = context.analyses.flow();
  ir::Addresses addresses(context.function, context.analyses);
  std::optional<ir::Alignment> alignment;
  for (const ir::BlockId id : flow.preorder()) {
    const ir::Block& block = flow[id];
    if (std::ranges::count(block.successors, id) == 0 || !body[block.end - 1].isGuarded()) continue;
    const auto loop = matchByteLoop(context, addresses, id);
    if (!loop || loop->length < kShortestLoop || followsAlignmentTest(context, *loop)) continue;
    if (!alignment)
      alignment.emplace(context.function, context.analyses, addresses,
                        ir::Alignment::Assumptions{context.options.assumedAlignment});
    LoopWidener(context, addresses, *alignment, *loop).run();
  }
}

}  // namespace ptxopt::passes
