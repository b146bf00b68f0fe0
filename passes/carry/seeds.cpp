#include "passes/carry/seeds.h"

#include <algorithm>

#include "passes/carry/instructions.h"
#include "passes/carry/lifter.h"

namespace ptxopt::passes::carry {
namespace {

using ir::Comparison;
using ir::kNone;
using ir::Modifier;
using ir::Opcode;
using ir::Position;
using ir::Statement;
using ir::ValueId;

// How far a value is followed through moves and logic, and among how many readers a partner is looked for.
constexpr unsigned kMaxDepth = 3;
constexpr size_t kMaxReaders = 64;

bool isCompare(const Statement& statement) { return statement.is(Opcode::Setp) || statement.is(Opcode::Set); }
bool isSum(const Statement& statement) {
  const Opcode opcode = statement.opcode();
  return (opcode == Opcode::Add || opcode == Opcode::Addc || opcode == Opcode::Sub || opcode == Opcode::Mad ||
          opcode == Opcode::Neg) &&
         ir::isInteger(statement.type());
}

class SeedFinder {
 public:
  SeedFinder(const ir::Function& function, const ir::Values& values)
      : function_(function), body_(function.body), values_(values) {}

  [[nodiscard]] bool isSeed(Position position) const {
    const Statement& statement = body_[position];
    switch (statement.opcode()) {
      case Opcode::Set:
      case Opcode::Setp: return isLiftable(statement) && comparesLimbs(position);
      case Opcode::Mul:
      case Opcode::Mad:
      case Opcode::Madc: return ir::isInteger(statement.type()) && multipliesLimbs(position);
      case Opcode::Add:
      case Opcode::Sub:
        return is64Bit(statement) && touchesFlag(statement) &&
               !comesFrom(position, 1, [](const Statement& source) { return source.has(Modifier::Wide); });
      case Opcode::Min: return isLiftable(statement) && readsSumAndAddend(function_, values_, position);
      case Opcode::Shr: {
        const ir::Operand& count = statement.operands[2];
        const bool takesSign = count.isImmediate(ir::bitWidth(statement.type()) - 1);
        const bool takesCarry = is64Bit(statement) && count.isImmediate() && count.bits >= 16;
        return (((takesSign || takesCarry) && comesFrom(position, 1, isSum)) ||
                (takesSign && comesFrom(position, 1, isLogic))) &&
               isAdded(values_.operand(position, 0));
      }
      case Opcode::Mov:
        return statement.operands[0].braced && statement.operands.size() == 3 && is64Bit(statement) &&
               comesFrom(position, 2, [](const Statement& source) { return isSum(source) && !touchesFlag(source); }) &&
               isAdded(values_.operand(position, 1));
      default: return false;
    }
  }

 private:
  [[nodiscard]] bool comesFrom(Position position, size_t operand, const auto& matches, unsigned depth = 0) const {
    const ValueId id = values_.operand(position, operand);
    if (id == kNone || values_[id].kind != ir::Value::Kind::Definition) return false;
    const Statement& source = body_[values_[id].position];
    if (source.is(Opcode::Mov) && source.operands.size() == 2) {
      return depth < kMaxDepth && comesFrom(values_[id].position, 1, matches, depth + 1);
    }
    return source.opcode() != Opcode::Unknown && matches(source);
  }

  [[nodiscard]] std::span<const Position> someReaders(ValueId id) const {
    if (id == kNone) return {};
    const std::span<const Position> readers = values_.users(id);
    return readers.first(std::min(readers.size(), kMaxReaders));
  }

  // Whether the value goes into an integer sum, or decides a constant or an increment that does.
  [[nodiscard]] bool isAdded(ValueId id, unsigned depth = 0) const {
    return std::ranges::any_of(someReaders(id), [&](Position position) {
      const Statement& reader = body_[position];
      if (isSum(reader)) return true;
      const bool choosesConstant = reader.is(Opcode::Selp) && reader.operands[1].isImmediate();
      const bool passesOn = choosesConstant || reader.is(Opcode::Cvt) || reader.is(Opcode::Mov) || isLogic(reader);
      return passesOn && depth < kMaxDepth && isAdded(values_.operand(position, 0), depth + 1);
    });
  }

  [[nodiscard]] bool hasPartner(Position position, const auto& matches) const {
    const auto pair = operandPair(function_, values_, position);
    return pair && (pair->first != kNone || is64Bit(body_[position])) &&
           std::ranges::any_of(someReaders(pair->second), [&](Position other) {
             return matches(body_[other]) && operandPair(function_, values_, other) == pair;
           });
  }

  [[nodiscard]] bool comparesLimbs(Position position) const {
    const Statement& compare = body_[position];
    const size_t first = compare.slot(0).size();
    const ValueId a = values_.operand(position, first);
    const ValueId b = values_.operand(position, first + 1);
    const ValueId result = values_.operand(position, 0);
    const auto isPlainSum = [](const Statement& source) { return isSum(source) && !touchesFlag(source); };
    const bool readsSum = comesFrom(position, first, isPlainSum) || comesFrom(position, first + 1, isPlainSum);
    if (compare.mnemonic->comparison <= Comparison::Ne) {
      return readsSum && (a == kNone || b == kNone) && isAdded(result);
    }
    if (ir::isSigned(compare.mnemonic->slotType(1))) return false;

    const bool becomesData = std::ranges::any_of(
        someReaders(result), [&](Position reader) { return body_[reader].effect() == ir::Effect::Pure; });
    const auto subtractsOrTies = [&](const Statement& other) {
      return other.is(Opcode::Sub) || (other.is(Opcode::Add) && a != kNone && b != kNone && isAdded(result)) ||
             (isCompare(other) && &other != &compare);
    };
    return becomesData && (readsSumAndAddend(function_, values_, position) || hasPartner(position, subtractsOrTies) ||
                           ((readsSum || is64Bit(compare)) && isAdded(result)));
  }

  [[nodiscard]] bool multipliesLimbs(Position position) const {
    const Statement& product = body_[position];
    if (!is64Bit(product)) return touchesFlag(product) && !isHalfOfPair(position);
    if (touchesFlag(product)) return true;
    if (product.has(Modifier::Hi)) {
      return hasPartner(position, [](const Statement& other) { return other.has(Modifier::Lo); });
    }
    // ptxas misses that these are single words.
    const auto cutsToWord = [](const Statement& source) {
      return (source.is(Opcode::And) && source.operands[2].isImmediate(0xFFFFFFFF)) ||
             (source.is(Opcode::Shr) && source.operands[2].isImmediate(32));
    };
    return comesFrom(position, 1, cutsToWord) && comesFrom(position, 2, cutsToWord);
  }

  // Or a lone mad.lo at the top of a chain.
  [[nodiscard]] bool isHalfOfPair(Position position) const {
    const Statement& statement = body_[position];
    if (statement.has(Modifier::Lo)) return true;
    const ir::Value& flag =
        values_[statement.mnemonic->readsCarry ? values_.carryIn(position) : ir::Values::kUndefined];
    return flag.kind == ir::Value::Kind::Definition && body_[flag.position].has(Modifier::Lo);
  }

  const ir::Function& function_;
  const std::vector<Statement>& body_;
  const ir::Values& values_;
};

}  // namespace

bool readsSumAndAddend(const ir::Function& function, const ir::Values& values, Position position) {
  const auto isSumOf = [&](ValueId sum, ValueId addend) {
    if (sum == kNone || addend == kNone || values[sum].kind != ir::Value::Kind::Definition) return false;
    bool isAddend = false;
    values.forEachInput(values[sum].position, [&](ValueId input) { isAddend = isAddend || input == addend; });
    return isAddend && isSum(function.body[values[sum].position]);
  };
  const size_t first = function.body[position].slot(0).size();
  const ValueId a = values.operand(position, first);
  const ValueId b = values.operand(position, first + 1);
  return isSumOf(a, b) || isSumOf(b, a);
}

std::optional<std::pair<ValueId, ValueId>> operandPair(const ir::Function& function, const ir::Values& values,
                                                       Position position) {
  const Statement& statement = function.body[position];
  if (!isSum(statement) && !statement.is(Opcode::Mul) && !isCompare(statement)) return std::nullopt;
  const size_t first = statement.slot(0).size();
  if (first + 1 >= statement.operands.size()) return std::nullopt;
  const auto plain = [&](size_t index) {
    const ValueId value = values.operand(position, index);
    const Statement* source = values.definition(value);
    return source != nullptr && source->is(Opcode::Not) ? values.operand(values[value].position, 1) : value;
  };
  const ValueId a = plain(first);
  const ValueId b = plain(first + 1);
  if (a == kNone && b == kNone) return std::nullopt;
  // kNone + 1 is 0, so a constant comes first.
  return a + 1 < b + 1 ? std::pair(a, b) : std::pair(b, a);
}

std::vector<Position> findSeeds(const ir::Function& function, const ir::ControlFlow& flow, const ir::Values& values) {
  const SeedFinder finder(function, values);
  std::vector<Position> seeds;
  for (const ir::Block& block : flow.blocks()) {
    for (Position position = block.begin; block.isReachable() && position < block.end; ++position) {
      if (finder.isSeed(position)) seeds.push_back(position);
    }
  }
  return seeds;
}

}  // namespace ptxopt::passes::carry
