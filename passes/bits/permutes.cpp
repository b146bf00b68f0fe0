// Replaces shifts, masks and packs that only move bytes by prmt, where that takes fewer SASS instructions:
//   shr t, x, 24;  shl u, x, 24;  ...  or d, t, u   =>   prmt.b32 d, x, 0, 0x0123
// Instructions of one block that feed each other are judged together, since they may share their steps.
#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "passes/bits/bits.h"
#include "passes/bits/gather.h"

namespace ptxopt::passes {
namespace {

using ir::Byte;
using ir::ByteMap;
using ir::Opcode;
using ir::Operand;
using ir::Position;
using ir::Statement;
using ir::ValueId;

// More than any one word can usefully be made of.
constexpr size_t kLargestCone = 64;
constexpr size_t kMostNeighbours = 16;
constexpr unsigned kStepsForFourWords = 3;

// Every shuffle that could be cheaper has one of these.
bool mayMoveBytes(const Statement& statement) {
  const auto isConstant = [&](const auto& test) {
    return statement.operands.size() > 2 && statement.operands[2].isImmediate() && test(statement.operands[2].bits);
  };
  switch (statement.opcode()) {
    case Opcode::Prmt:
    case Opcode::Bfi:
    case Opcode::Bfe: return true;
    case Opcode::Shl:
    case Opcode::Shr: return isConstant([](uint64_t count) { return count % 8 == 0 && count % 32 != 0; });
    case Opcode::Mul:
    case Opcode::Mad:
      return isConstant([](uint64_t factor) { return factor > 1 && (factor & ~uint64_t{0x01010101}) == 0; });
    case Opcode::And:
      return isConstant([](uint64_t mask) {
        return mask == 0xff || mask == 0xff00 || mask == 0xffff || mask == 0xff0000 || mask == 0x00ff00ff;
      });
    case Opcode::Mov: return statement.type() == ir::Type::B32 && statement.slot(1).size() > 1;
    default: return false;
  }
}

class PermuteSelection {
 public:
  explicit PermuteSelection(PassContext& context)
      : context_(context),
        body_(context.function.body),
        values_(context.analyses.values()),
        bytes_(context.function, context.analyses, ir::Bytes::Reach::Block),
        isGrouped_(values_.size()) {}

  void visit(Position position) {
    if (!context_.isReachable(position)) return;
    const ValueId seed = values_.operand(position, 0);
    if (seed == ir::kNone || isGrouped_[seed] || !isMember(seed)) return;
    std::vector<ValueId> group = collect(seed);
    const bool isLone = group.size() == 1 && !body_[position].is(Opcode::Bfe);
    if (!isLone && std::ranges::all_of(group, [&](ValueId id) { return context_.canRewrite(values_[id].position); })) {
      improve(group);
    }
  }

 private:
  bool isMember(ValueId id) {
    return values_.definition(id) != nullptr && values_[id].useCount > 0 && bytes_.isShuffle(id);
  }

  void forEachMemberInput(ValueId id, const auto& visit) {
    values_.forEachInput(values_[id].position, [&](ValueId input) {
      if (values_[input].block == values_[id].block && isMember(input)) visit(input);
    });
  }

  // A word made from four others may share steps with the shuffles that read those too.
  void forEachNeighbour(ValueId id, const auto& visit) {
    const ByteMap map = bytes_.of(id);
    std::set<ValueId> sources;
    for (const Byte& byte : wordOf(map, id, 0)) sources.insert(byte.value);
    if (sources.size() < 4 || sources.contains(ir::kNone)) return;
    for (const Position user : values_.users(*sources.begin()) | std::views::take(kMostNeighbours)) {
      values_.forEachOutput(user, [&](ValueId result) {
        if (values_[result].block == values_[id].block && isMember(result)) visit(result);
      });
    }
  }

  // The shuffles that are linked to one, in order. Notes which of them other instructions read.
  std::vector<ValueId> collect(ValueId seed) {
    std::vector<ValueId> group;
    const auto include = [&](ValueId id) {
      if (!isGrouped_[id]) group.push_back(id);
      isGrouped_[id] = true;
    };
    include(seed);
    roots_.clear();
    for (size_t next = 0; next < group.size();) {
      const ValueId id = group[next++];
      forEachMemberInput(id, include);
      values_.forEachOutput(values_[id].position, [&](ValueId sibling) {
        if (isMember(sibling)) include(sibling);
      });
      size_t usesInside = 0;
      for (const Position user : values_.users(id)) {
        if (context_.analyses.flow().blockOf(user) != values_[id].block) continue;
        bool isInside = false;
        values_.forEachOutput(user, [&](ValueId result) {
          if (!isMember(result)) return;
          include(result);
          isInside = true;
        });
        usesInside += isInside ? 1 : 0;
      }
      if (usesInside == values_[id].useCount) continue;
      roots_.insert(id);
      forEachNeighbour(id, include);
    }
    std::ranges::sort(group);
    return group;
  }

  std::span<const Byte> wordOf(const ByteMap& map, ValueId id, unsigned word) {
    return std::span(map).subspan(size_t{4} * word, std::min(4U, bytes_.sizeOf(id)));
  }
  unsigned wordsOf(ValueId id) { return (bytes_.sizeOf(id) + 3) / 4; }

  // The SASS instructions that the value's definition takes, erring on the low side.
  unsigned costOf(ValueId id) {
    const Position position = values_[id].position;
    const Statement& statement = body_[position];
    const ByteMap map = bytes_.of(id);
    unsigned cost = 0;
    for (unsigned word = 0; word < wordsOf(id); ++word) {
      const std::span<const Byte> bytes = wordOf(map, id, word);
      if (!std::ranges::all_of(bytes, &Byte::isConstant) && !isPassedThrough(position, bytes)) ++cost;
    }
    const bool shiftsThenExtends = statement.is(Opcode::Bfe) && ir::isSigned(statement.type()) && map[3].isSign &&
                                   !statement.operands[2].isImmediate(0) && !statement.operands[2].isImmediate(24);
    if (shiftsThenExtends) return cost + 1;
    return isFusedWithUser(id) ? 0 : cost;
  }

  bool isPassedThrough(Position position, std::span<const Byte> bytes) {
    const Statement& statement = body_[position];
    for (size_t index = 0; index < statement.operands.size(); ++index) {
      const auto input = statement.operands[index].written ? std::nullopt : bytes_.operand(position, index);
      if (input && (std::equal(bytes.begin(), bytes.end(), input->begin()) ||
                    std::equal(bytes.begin(), bytes.end(), input->begin() + 4))) {
        return true;
      }
    }
    return false;
  }

  // LOP3 takes in one mask, and LEA or IMAD one shift.
  [[nodiscard]] bool isFusedWithUser(ValueId id) const {
    const auto users = values_.users(id);
    if (values_[id].useCount != 1 || users.size() != 1) return false;
    const Statement& user = body_[users[0]];
    const auto isFusable = [&](ValueId input) {
      const Statement* definition = values_.definition(input);
      if (definition == nullptr || values_[input].useCount != 1) return false;
      if (user.is(Opcode::Or) || user.is(Opcode::Xor)) return definition->is(Opcode::And);
      return user.is(Opcode::Add) && (definition->is(Opcode::Shl) || definition->is(Opcode::Mul));
    };
    if (!isFusable(id)) return false;
    const ValueId first = values_.operand(users[0], 1);
    return first == id || !isFusable(first);
  }

  // The value and what it is made from, short of other roots.
  std::vector<ValueId> coneOf(ValueId root) {
    std::vector<ValueId> cone{root};
    for (size_t next = 0; next < cone.size() && cone.size() <= kLargestCone; ++next) {
      forEachMemberInput(cone[next], [&](ValueId input) {
        if (!roots_.contains(input) && std::ranges::count(cone, input) == 0) cone.push_back(input);
      });
    }
    return cone;
  }

  std::vector<Gatherer::Step> plan(Gatherer& gatherer, ValueId id) {
    const ByteMap map = bytes_.of(id);
    std::vector<Gatherer::Step> steps;
    steps.reserve(wordsOf(id));
    for (unsigned word = 0; word < wordsOf(id); ++word) steps.push_back(gatherer.plan(wordOf(map, id, word)));
    return steps;
  }

  // Whether the root is made as cheaply as it can be. One from four words may still share steps with others.
  bool isSettled(ValueId root, const std::vector<ValueId>& cone) {
    // ptxas follows packs and splits by itself.
    if (std::ranges::all_of(cone, [&](ValueId id) { return body_[values_[id].position].is(Opcode::Mov); })) return true;
    Gatherer alone(context_, bytes_);
    plan(alone, root);
    unsigned cost = 0;
    for (const ValueId id : cone) cost += costOf(id);
    const bool mayShareSteps = alone.cost() == kStepsForFourWords && cost == kStepsForFourWords;
    return cone.size() <= kLargestCone && cost <= alone.cost() && !mayShareSteps;
  }

  void improve(const std::vector<ValueId>& group) {
    Gatherer gatherer(context_, bytes_);
    std::set<ValueId> staying;
    std::map<Position, std::vector<std::pair<ValueId, std::vector<Gatherer::Step>>>> plans;
    for (const ValueId root : roots_) {
      const std::vector<ValueId> cone = coneOf(root);
      if (isSettled(root, cone)) {
        staying.insert(cone.begin(), cone.end());
      } else {
        plans[values_[root].position].emplace_back(root, plan(gatherer, root));
      }
    }
    unsigned saved = 0;
    for (const ValueId id : group) saved += staying.contains(id) ? 0 : costOf(id);
    if (gatherer.cost() >= saved) return;

    for (const auto& [position, results] : plans) emit(gatherer, position, results);
    context_.count("bits.shuffles", plans.size());
    context_.remark(true, plans.begin()->first,
                    fmt::format("about {} instructions that move bytes made {} prmt", saved, gatherer.cost()));
  }

  void emit(Gatherer& gatherer, Position position,
            const std::vector<std::pair<ValueId, std::vector<Gatherer::Step>>>& results) {
    Rewriter& rewriter = context_.rewriter;
    Statement rest = body_[position];
    std::vector<Statement> moves;  // They come last, since a result may overwrite a source.
    for (const auto& [id, steps] : results) {
      std::vector<Operand> words;
      for (const Gatherer::Step step : steps) words.push_back(gatherer.emit(step, position));
      const unsigned width = 8 * bytes_.sizeOf(id);
      const std::string mov = moveOf(width);
      Operand value = width == 16 ? resize(rewriter, position, words[0], 32, 16, false) : words[0];
      if (width == 64 || results.size() > 1) {
        value = rewriter.compute(position, mov, {width == 64 ? ir::Slot::vector(words) : value});
      }
      Operand& target = rest.operands[values_[id].operand];
      moves.push_back(rewriter.make(mov, {target, value}));
      target.kind = Operand::Kind::Sink;
    }
    const bool hasOtherResults = std::ranges::any_of(rest.slot(0), [](const Operand& at) { return at.isRegister(); });
    for (Statement& move : moves) rewriter.insertBefore(position, std::move(move));
    hasOtherResults ? rewriter.replace(position, std::move(rest)) : rewriter.erase(position);
  }

  PassContext& context_;
  const std::vector<Statement>& body_;
  const ir::Values& values_;
  ir::Bytes bytes_;
  std::vector<bool> isGrouped_;
  std::set<ValueId> roots_;  // Of the current group.
};

}  // namespace

void selectPermutes(PassContext& context) {
  if (!context.target().supports(ir::gates::kPermute)) return;
  std::optional<PermuteSelection> selection;
  for (Position position = 0; position < context.function.body.size(); ++position) {
    if (!mayMoveBytes(context.function.body[position])) continue;
    (selection ? *selection : selection.emplace(context)).visit(position);
  }
}

}  // namespace ptxopt::passes
