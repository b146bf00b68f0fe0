// Merges weak accesses that together fill an aligned chunk of memory:
//   ld.u32 a, [p+4];  ld.u32 b, [p]   =>   ld.v2.b32 {b, a}, [p]
// A merged load stands where the first one stood, and a merged store where the last one did. No access crosses one
// that may overlap it, or an ordered instruction. Loads and stores take turns, so that the two cannot cross unseen.
#include <spdlog/fmt/fmt.h>

#include <algorithm>

#include "ir/alignment.h"
#include "ir/pointers.h"
#include "passes/memory/memory.h"
#include "passes/memory/pieces.h"
#include "passes/memory/shared_alignment.h"

namespace ptxopt::passes {
namespace {

using ir::Access;
using ir::Operand;
using ir::Position;
using ir::Space;
using ir::Statement;

constexpr unsigned kVectorSize = 16;
// An access crosses at most this many others, which keeps the pass linear.
constexpr ptrdiff_t kFarthestMove = 256;

using Members = std::vector<const Access*>;  // In the order of the program.

struct Chunk {
  int64_t begin;
  unsigned size;
  Members members;
};

// ptxas takes such a vector apart by itself, where the passes for bytes and halves cannot see it.
bool isVectorOfFractions(const Statement& access) {
  return ir::bitWidth(access.type()) < 32 && Access::sizeOf(access) >= 4;
}

// Finds the largest chunks within an aligned range that several of the accesses fill.
void findChunks(const Members& accesses, int64_t begin, unsigned size, std::vector<Chunk>& chunks) {
  Chunk chunk{.begin = begin, .size = size};
  uint64_t filled = 0;
  for (const Access* access : accesses) {
    const int64_t offset = access->begin() - begin;
    if (offset < 0 || access->end() > begin + size || offset % access->size != 0) continue;
    if (access->size == size) return;
    chunk.members.push_back(access);
    filled |= ir::lowMask(access->size) << offset;
  }
  if (chunk.members.size() < 2) return;
  if (filled == ir::lowMask(size)) return chunks.push_back(std::move(chunk));
  findChunks(chunk.members, begin, size / 2, chunks);
  findChunks(chunk.members, begin + (size / 2), size / 2, chunks);
}

size_t accessesSaved(const std::vector<Chunk>& chunks) {
  size_t saved = 0;
  for (const Chunk& chunk : chunks) saved += chunk.members.size() - 1;
  return saved;
}

class Merger {
 public:
  Merger(PassContext& context, bool mergesStores)
      : context_(context),
        body_(context.function.body),
        mergesStores_(mergesStores),
        addresses_(context.function, context.analyses) {}

  void run() {
    Position begin = 0;
    unsigned candidates = 0;
    for (Position position = 0; position <= body_.size(); ++position) {
      if (position < body_.size() && !endsStretch(body_[position])) {
        if (isCandidate(body_[position])) candidates += isVectorOfFractions(body_[position]) ? 2 : 1;
        continue;
      }
      if (candidates > 1 && context_.isReachable(begin)) mergeStretch(begin, position);
      begin = position + 1;
      candidates = 0;
    }
  }

 private:
  static bool endsStretch(const Statement& statement) {
    return statement.isInstruction() ? statement.effect() >= ir::Effect::Ordered
                                     : statement.kind == Statement::Kind::Label;
  }

  // Constants and parameters become operands in SASS, not loads.
  [[nodiscard]] bool isCandidate(const Statement& statement) const {
    if (!Access::isOne(statement) || statement.is(ir::Opcode::St) != mergesStores_ || statement.isGuarded())
      return false;
    const Space space = statement.mnemonic->space;
    return space != Space::Const && space != Space::Param && ir::bitWidth(statement.type()) <= 64 &&
           Access::sizeOf(statement) < widestAccess(statement);
  }

  [[nodiscard]] unsigned widestAccess(const Statement& access) const {
    const bool has256 = context_.target().supports(ir::gates::kAccess256) && access.mnemonic->space == Space::Global &&
                        !access.is(ir::Opcode::Ldu) && !access.has(ir::Modifier::Hint);
    return has256 ? 2 * kVectorSize : kVectorSize;
  }

  [[nodiscard]] bool canChange(Position position) const {
    const Statement& access = body_[position];
    const Operand& address = access.operands[Access::addressIndex(access)];
    if (address.isImmediate() || std::abs(address.offset()) > INT32_MAX - 64 || context_.isDescribed(position))
      return false;
    bool keepsRegisters = ir::bitWidth(access.type()) >= 32;
    for (const Operand& operand : access.operands) {
      if (operand.address) continue;
      if (operand.isSymbol() || (operand.isRegister() && context_.analyses.values().isPinned(operand.id))) return false;
      keepsRegisters = keepsRegisters && (!operand.isRegister() || ir::bitWidth(context_.function.typeOf(operand.id)) ==
                                                                       ir::bitWidth(access.type()));
    }
    // A product that is stored to these spaces is not fused, whatever the width of the access.
    const Space space = access.mnemonic->space;
    return (keepsRegisters && (space == Space::Global || space == Space::Shared)) || context_.canRewrite(position);
  }

  const std::string& qualifiers(const Access& access) {
    const auto [entry, isNew] = qualifiers_.try_emplace(body_[access.position].mnemonic);
    if (isNew) entry->second = qualifiersOf(*entry->first);
    return entry->second;
  }

  void mergeStretch(Position begin, Position end) {
    std::vector<Access> accesses;
    for (Position position = begin; position < end; ++position) {
      const Statement& statement = body_[position];
      const bool matters =
          Access::isOne(statement) && (mergesStores_ || statement.is(ir::Opcode::St) || isCandidate(statement));
      const bool readsParameter = matters && statement.is(ir::Opcode::Ld) && statement.mnemonic->space == Space::Param;
      if (matters && !(readsParameter && context_.function.isKernel)) accesses.push_back(addresses_.accessAt(position));
    }
    std::map<std::pair<ir::LinearForm::Summands, std::string_view>, Members> groups;
    for (const Access& access : accesses) {
      if (isCandidate(body_[access.position])) groups[{access.address.summands, qualifiers(access)}].push_back(&access);
    }
    for (auto& [key, group] : groups) {
      if (group.size() == 1 && !isVectorOfFractions(body_[group[0]->position])) continue;
      std::erase_if(group, [&](const Access* access) { return !canChange(access->position); });
      if (group.size() > 1) mergeGroup(group);
      for (const Access* access : group) {
        if (context_.rewriter.isEdited(access->position) || !isVectorOfFractions(body_[access->position])) continue;
        emit({.begin = access->begin(), .size = access->size, .members = {access}});
      }
    }
  }

  // The accesses differ only in offset and width.
  void mergeGroup(const Members& group) {
    const Access& first = *group.front();
    if (!alignment_) alignment_.emplace(alignmentWith(0));
    const ir::Residue proven = residue(*alignment_, group);
    const std::vector<Chunk> chunks = plan(group, proven);
    if (first.space == Space::Shared && proven.modulus < kVectorSize && alignSharedArray(group, accessesSaved(chunks)))
      return;
    for (const Chunk& chunk : chunks) emit(chunk);
    if (chunks.empty() && context_.options.remarks) explainMiss(group, proven);
  }

  ir::Alignment alignmentWith(unsigned ofSharedVariables) {
    return {context_.function,
            context_.analyses,
            addresses_,
            {.ofPointerParameters = context_.options.assumedAlignment, .ofSharedVariables = ofSharedVariables}};
  }

  // Of the address with offset 0.
  ir::Residue residue(ir::Alignment& alignment, const Members& group) const {
    const Access& first = *group.front();
    const unsigned narrowest = (*std::ranges::min_element(group, {}, &Access::size))->size;
    return alignment.residueOf({.summands = first.address.summands}, first.position, 2 * narrowest,
                               widestAccess(body_[first.position]));
  }

  [[nodiscard]] std::vector<Chunk> plan(const Members& group, ir::Residue residue, bool mayCross = false) const {
    std::vector<Chunk> chunks;
    if (residue.modulus == 1) return chunks;
    std::map<int64_t, Members> runs;  // For each aligned range, the accesses that can be brought together so far.
    for (const Access* access : group) {
      const int64_t begin = access->begin() - ((access->begin() + residue.remainder) & (residue.modulus - 1));
      Members& run = runs[begin];
      if (!run.empty() && !mayCross && !canJoin(run, access)) {
        findChunks(run, begin, residue.modulus, chunks);
        run.clear();
      }
      run.push_back(access);
    }
    for (const auto& [begin, run] : runs) findChunks(run, begin, residue.modulus, chunks);
    return chunks;
  }

  // The accesses of a stretch are in one array, so those between two of them are at hand.
  [[nodiscard]] bool canJoin(const Members& run, const Access* next) const {
    if (next - run.front() > kFarthestMove) return false;
    if (!mergesStores_) {
      return std::none_of(run.front(), next,
                          [&](const Access& other) { return other.isStore && other.mayOverlap(*next); });
    }
    return std::none_of(run.back() + 1, next + 1, [&](const Access& other) {
      return std::ranges::any_of(run, [&](const Access* store) { return store->mayOverlap(other); });
    });
  }

  // Returns whether it raised an alignment, which the next run makes use of.
  bool alignSharedArray(const Members& group, size_t savedNow) {
    if (!hopeful_) hopeful_.emplace(alignmentWith(kVectorSize));
    if (accessesSaved(plan(group, residue(*hopeful_, group))) <= savedNow) return false;
    if (!pointers_) pointers_.emplace(context_.module, context_.function, context_.analyses);
    const Position position = group.front()->position;
    ir::Variable* variable = pointers_->operand(position, Access::addressIndex(body_[position])).variable;
    if (variable == nullptr) return false;
    const auto [obstacle, isNew] = obstacles_.try_emplace(variable);
    if (!isNew) return obstacle->second.empty();
    obstacle->second = variable->alignment >= kVectorSize ? "it is aligned already"
                                                          : obstacleToAligning(context_, *variable, kVectorSize);
    if (!obstacle->second.empty()) {
      context_.remark(false, position, fmt::format("{} is not aligned further: {}", variable->name, obstacle->second));
      return false;
    }
    variable->alignment = kVectorSize;
    variable->realigned = true;
    context_.rewriter.markChanged();
    context_.count("memory.shared-arrays-aligned");
    context_.remark(true, position, fmt::format("aligned {} to {} bytes", variable->name, kVectorSize));
    return true;
  }

  void explainMiss(const Members& group, ir::Residue proven) const {
    const Access& first = *group.front();
    const int64_t lowest = (*std::ranges::min_element(group, {}, &Access::begin))->begin();
    const ir::Residue wished{.modulus = kVectorSize, .remainder = static_cast<unsigned>(-lowest) % kVectorSize};
    std::string_view reason;
    if (!plan(group, proven, true).empty()) {
      reason = "an access between them may overlap";
    } else if (proven.modulus < kVectorSize && !plan(group, wished, true).empty()) {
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
    const unsigned size = std::ranges::all_of(pieces, [](const Piece& piece) { return piece.size == 8; }) ? 8 : 4;
    // ptxas spends more on pairing the words of a 64-bit element again than the shared load that is saved.
    const bool splitsElement = size == 4 && std::ranges::count(pieces, 8U, &Piece::size) > 0;
    if (splitsElement && !mergesStores_ && chunk.members.front()->space == Space::Shared) return;
    const unsigned count = std::max(1U, chunk.size / size);
    const Access& anchor = mergesStores_ ? *chunk.members.back() : *chunk.members.front();
    const Statement& statement = body_[anchor.position];
    Operand address = statement.operands[Access::addressIndex(statement)];
    address = address.at(address.offset() + chunk.begin - anchor.begin());

    // Two bytes travel in a 32-bit register too.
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
  std::optional<ir::Pointers> pointers_;
  std::map<const ir::Mnemonic*, std::string> qualifiers_;
  std::map<const ir::Variable*, std::string_view> obstacles_;
};

}  // namespace

void mergeLoads(PassContext& context) { Merger(context, false).run(); }

void mergeStores(PassContext& context) { Merger(context, true).run(); }

}  // namespace ptxopt::passes
