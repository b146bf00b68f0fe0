// Merges weak accesses that together fill an aligned chunk of memory:
//   ld.u32 a, [p+4];  ld.u32 b, [p]   =>   ld.v2.b32 {b, a}, [p]
// A merged load stands where the first one stood, and a merged store where the last one did. No access crosses one
// that may overlap it, or an ordered instruction. Loads and stores take turns, so that the two cannot cross unseen.
#include <spdlog/fmt/fmt.h>

#include <algorithm>

#include "passes/memory/chunks.h"
#include "passes/memory/memory.h"
#include "passes/memory/pieces.h"
#include "passes/memory/variable_alignment.h"

namespace ptxopt::passes {
namespace {

using ir::Access;
using ir::Opcode;
using ir::Operand;
using ir::Position;
using ir::Space;
using ir::Statement;

// ptxas takes such a vector apart by itself, where the passes for bytes and halves cannot see it.
bool isVectorOfFractions(const Statement& access) {
  return ir::bitWidth(access.type()) < 32 && Access::sizeOf(access) >= 4;
}

// Whether the value goes straight into a larger one, or back to memory.
bool isPutTogether(const PassContext& context, ir::ValueId id, unsigned depth = 0) {
  const ir::Values& values = context.analyses.values();
  if (id == ir::kNone || depth > 2) return false;
  return std::ranges::any_of(values.users(id), [&](Position user) {
    using enum Opcode;
    const Opcode opcode = context.function.body[user].opcode();
    if (opcode == Cvt || opcode == And) return isPutTogether(context, values.operand(user, 0), depth + 1);
    return opcode == Or || opcode == Shl || opcode == Prmt || opcode == Bfi || opcode == St;
  });
}

class Merger {
 public:
  Merger(PassContext& context, bool mergesStores)
      : context_(context),
        body_(context.function.body),
        mergesStores_(mergesStores),
        addresses_(context.function, context.analyses),
        aligner_(context) {}

  void run() {
    const ir::ControlFlow& flow = context_.analyses.flow();
    for (const ir::Block& block : flow.blocks()) {
      if (block.isReachable()) mergeBlock(block);
    }
  }

 private:
  // Goes through the stretches of a block that no access may enter or leave.
  void mergeBlock(const ir::Block& block) {
    Position begin = block.begin;
    unsigned candidates = 0;
    for (Position position = begin; position <= block.end; ++position) {
      if (position < block.end && !endsStretch(body_[position])) {
        if (isCandidate(body_[position])) candidates += isVectorOfFractions(body_[position]) ? 2 : 1;
        continue;
      }
      if (candidates > 1) mergeStretch(begin, position);
      begin = position + 1;
      candidates = 0;
    }
  }

  // An access that crosses a read of %clock would be timed wrongly.
  [[nodiscard]] bool endsStretch(const Statement& statement) const {
    if (!statement.isInstruction()) return false;
    if (statement.effect() >= ir::Effect::Ordered) return true;
    const Operand& source = statement.operands.back();
    return source.isSymbol() && context_.function.symbols[source.id].kind == ir::Symbol::Kind::Changing;
  }

  // Constants and parameters become operands in SASS, not loads. Parts of a word need prmt and bfi.
  [[nodiscard]] bool isCandidate(const Statement& statement) const {
    if (!Access::isOne(statement) || statement.is(Opcode::St) != mergesStores_ || statement.isGuarded()) return false;
    const Space space = statement.mnemonic->space;
    const unsigned width = ir::bitWidth(statement.type());
    return space != Space::Const && space != Space::Param && Access::sizeOf(statement) < widestAccess(statement) &&
           width <= 64 && (width >= 32 || context_.target().supports(ir::gates::kPermute));
  }

  // A candidate must know of these to get past them. A kernel's parameters are never written.
  [[nodiscard]] bool mayBeInTheWay(const Statement& statement) const {
    if (statement.is(Opcode::St)) return true;
    if (!mergesStores_ || !Access::isOne(statement)) return false;
    return statement.mnemonic->space != Space::Param || !context_.function.isKernel;
  }

  [[nodiscard]] unsigned widestAccess(const Statement& access) const {
    const bool has256 = context_.target().supports(ir::gates::kAccess256) && access.mnemonic->space == Space::Global &&
                        !access.is(Opcode::Ldu) && !access.has(ir::Modifier::Hint);
    return has256 ? 2 * kVectorSize : kVectorSize;
  }

  [[nodiscard]] bool canChange(Position position) const {
    const Statement& access = body_[position];
    const Operand& address = access.operands[Access::addressIndex(access)];
    const bool hasRoomForOffset = std::abs(address.offset()) <= INT32_MAX - 64;
    if (address.isImmediate() || !hasRoomForOffset || context_.isDescribed(position)) return false;
    bool movesWholeRegisters = ir::bitWidth(access.type()) >= 32;
    for (const Operand& data : access.operands) {
      if (data.address) continue;
      if (data.isSymbol()) return false;
      if (!data.isRegister()) continue;
      if (context_.analyses.values().isPinned(data.id)) return false;
      movesWholeRegisters &= ir::bitWidth(context_.function.typeOf(data.id)) == ir::bitWidth(access.type());
    }
    // A product that is stored to these spaces is not fused, whatever the width of the access.
    const Space space = access.mnemonic->space;
    return (movesWholeRegisters && (space == Space::Global || space == Space::Shared)) || context_.canRewrite(position);
  }

  const std::string& qualifiers(const Access& access) {
    const auto [entry, isNew] = qualifiers_.try_emplace(body_[access.position].mnemonic);
    if (isNew) entry->second = qualifiersOf(*entry->first);
    return entry->second;
  }

  void mergeStretch(Position begin, Position end) {
    std::vector<Access> accesses;
    for (Position position = begin; position < end; ++position) {
      if (isCandidate(body_[position]) || mayBeInTheWay(body_[position])) {
        accesses.push_back(addresses_.accessAt(position));
      }
    }
    std::map<std::pair<ir::LinearForm::Summands, std::string_view>, AccessGroup> groups;
    for (const Access& access : accesses) {
      if (isCandidate(body_[access.position])) groups[{access.address.summands, qualifiers(access)}].push_back(&access);
    }
    for (auto& [key, group] : groups) {
      if (hasNeighbours(group)) mergeGroup(group);
      for (const Access* access : group) {
        const Position position = access->position;
        if (isVectorOfFractions(body_[position]) && !context_.rewriter.isEdited(position) && canChange(position)) {
          emit({.begin = access->begin(), .size = access->size, .members = {access}});
        }
      }
    }
  }

  // Most groups have none, and so need no proof of alignment.
  static bool hasNeighbours(AccessGroup group) {
    std::ranges::sort(group, {}, &Access::begin);
    const auto touch = [](const Access* low, const Access* high) { return high->begin() <= low->end(); };
    return std::ranges::adjacent_find(group, touch) != group.end();
  }

  void mergeGroup(AccessGroup group) {
    std::erase_if(group, [&](const Access* access) { return !canChange(access->position); });
    if (group.size() < 2) return;
    if (!alignment_) alignment_.emplace(alignmentWith(0));
    const ir::Residue proven = residue(*alignment_, group);
    const std::vector<Chunk> chunks = findChunks(group, proven, &*alignment_);
    if (gainsByAligning(group, proven, chunks) && aligner_.alignArrayOf(group.front()->position)) return;
    for (const Chunk& chunk : chunks) {
      if (pays(chunk)) emit(chunk);
    }
    if (chunks.empty() && context_.options.remarks) explainMiss(group, proven);
  }

  ir::Alignment alignmentWith(unsigned ofSharedVariables) {
    return {context_.function,
            context_.analyses,
            addresses_,
            {.ofPointerParameters = context_.options.assumedAlignment, .ofSharedVariables = ofSharedVariables}};
  }

  // Of the address with offset 0.
  ir::Residue residue(ir::Alignment& alignment, const AccessGroup& group) const {
    const Access& first = *group.front();
    const unsigned narrowest = std::ranges::min(group, {}, &Access::size)->size;
    return alignment.residueOf({.summands = first.address.summands}, first.position, 2 * narrowest,
                               widestAccess(body_[first.position]));
  }

  bool gainsByAligning(const AccessGroup& group, ir::Residue proven, const std::vector<Chunk>& chunks) {
    if (group.front()->space != Space::Shared || proven.modulus >= kVectorSize) return false;
    if (!hopeful_) hopeful_.emplace(alignmentWith(kVectorSize));
    return accessesSaved(findChunks(group, residue(*hopeful_, group), &*hopeful_)) > accessesSaved(chunks);
  }

  [[nodiscard]] bool pays(const Chunk& chunk) const {
    if (mergesStores_) return true;
    // Taking two bytes apart again costs more than the load that is saved.
    if (chunk.size == 2) {
      return std::ranges::any_of(chunk.members, [&](const Access* load) {
        return isPutTogether(context_, context_.analyses.values().operand(load->position, 0));
      });
    }
    // So does pairing the words of a 64-bit element again, for a shared load.
    const auto isWide = [&](const Access* load) { return ir::bitWidth(body_[load->position].type()) == 64; };
    return chunk.members.front()->space != Space::Shared || std::ranges::all_of(chunk.members, isWide) ||
           std::ranges::none_of(chunk.members, isWide);
  }

  void explainMiss(const AccessGroup& group, ir::Residue proven) const {
    const Access& first = *group.front();
    const int64_t lowest = std::ranges::min(group, {}, &Access::begin)->begin();
    const ir::Residue wished{.modulus = kVectorSize, .remainder = static_cast<unsigned>(-lowest) % kVectorSize};
    std::string_view reason;
    if (!findChunks(group, proven, nullptr).empty()) {
      reason = "an access between them may overlap";
    } else if (proven.modulus < kVectorSize && !findChunks(group, wished, nullptr).empty()) {
      reason = first.space == Space::Global || first.space == Space::Generic
                   ? "their alignment is not proven; see --assume-aligned"
                   : "their alignment is not proven";
    } else {
      return;
    }
    context_.remark(false, first.position, fmt::format("adjacent {} not merged: {}", noun(), reason));
  }

  [[nodiscard]] std::string_view noun() const { return mergesStores_ ? "stores" : "loads"; }

  void emit(const Chunk& chunk) {
    Rewriter& rewriter = context_.rewriter;
    std::vector<Piece> pieces;
    for (const Access* member : chunk.members) {
      appendPieces(context_.function, member->position, member->begin() - chunk.begin, pieces);
    }
    // Two bytes travel in a 32-bit register too.
    const unsigned size = std::ranges::all_of(pieces, [](const Piece& piece) { return piece.size == 8; }) ? 8 : 4;
    const unsigned count = std::max(1U, chunk.size / size);
    const Access& anchor = mergesStores_ ? *chunk.members.back() : *chunk.members.front();
    const Statement& statement = body_[anchor.position];
    Operand address = statement.operands[Access::addressIndex(statement)];
    address = address.at(address.offset() + chunk.begin - anchor.begin());

    std::vector<Operand> elements;
    if (mergesStores_) elements = joinPieces(context_, pieces, size, count, anchor.position);
    while (elements.size() < count) elements.push_back(rewriter.temporary(8 * size));
    rewriter.insertBefore(anchor.position,
                          makeAccess(rewriter, qualifiers(anchor), address, elements, std::min(size, chunk.size)));
    if (!mergesStores_) {
      for (const Piece& piece : pieces) extractPiece(context_, piece, elements, size);
    }
    for (const Access* member : chunk.members) rewriter.erase(member->position);
    if (chunk.members.size() == 1) return context_.count("memory.vectors-as-words");
    context_.count(mergesStores_ ? "memory.stores-merged" : "memory.loads-merged", chunk.members.size());
    context_.remark(true, anchor.position,
                    fmt::format("merged {} {} into one of {} bytes", chunk.members.size(), noun(), chunk.size));
  }

  PassContext& context_;
  const std::vector<Statement>& body_;
  bool mergesStores_;
  ir::Addresses addresses_;
  std::optional<ir::Alignment> alignment_;
  std::optional<ir::Alignment> hopeful_;  // As if all shared arrays were aligned.
  VariableAligner aligner_;
  std::map<const ir::Mnemonic*, std::string> qualifiers_;
};

}  // namespace

void mergeLoads(PassContext& context) { Merger(context, false).run(); }

void mergeStores(PassContext& context) { Merger(context, true).run(); }

}  // namespace ptxopt::passes
