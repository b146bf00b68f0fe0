#include "passes/carry/regions.h"

#include <algorithm>
#include <boost/pending/disjoint_sets.hpp>
#include <map>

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

bool is64Bit(const Statement& statement) { return ir::bitWidth(statement.type()) == 64; }
bool subtracts(const Statement& statement) { return statement.is(Opcode::Sub) || statement.is(Opcode::Subc); }
bool touchesFlag(const Statement& statement) {
  return statement.mnemonic->readsCarry || statement.mnemonic->writesCarry;
}

bool isSum(const Statement& statement) {
  return statement.is(Opcode::Add) || statement.is(Opcode::Sub) || statement.is(Opcode::Mad) ||
         statement.is(Opcode::Neg);
}

// The shifts and splits that can take a carry out of a sum or a sign.
bool takesTop(const Statement& statement) {
  if (statement.is(Opcode::Mov)) return statement.operands[0].braced && is64Bit(statement);
  if (!statement.is(Opcode::Shr)) return false;
  const ir::Operand& count = statement.operands[2];
  return count.isImmediate(ir::bitWidth(statement.type()) - 1) ||
         (is64Bit(statement) && count.isImmediate() && count.bits >= 16);
}

class RegionFinder {
 public:
  RegionFinder(const ir::Function& function, ir::Analyses& analyses)
      : function_(function),
        body_(function.body),
        analyses_(analyses),
        values_(analyses.values()),
        isMember_(body_.size()) {}

  std::vector<Region> run() {
    std::vector<Position> seeds;
    for (Position position = 0; position < body_.size(); ++position) {
      if (values_.isPinned(ir::kCarryFlag) || !analyses_.flow()[analyses_.flow().blockOf(position)].isReachable())
        continue;
      if (isSeed(position) && qualifies(position)) seeds.push_back(position);
    }
    if (seeds.empty()) return {};
    for (Position position = 0; position < body_.size(); ++position) isMember_[position] = qualifies(position);
    excludeAddresses();
    excludeBrokenChains();

    boost::disjoint_sets_with_storage<> groups(body_.size());
    for (Position position = 0; position < body_.size(); ++position) {
      if (!isMember_[position]) continue;
      values_.forEachInput(position, [&](ValueId input) {
        if (const Position source = memberDefining(input, position); source != kNone)
          groups.union_set(source, position);
      });
    }
    std::map<size_t, size_t> indexes;
    for (const Position seed : seeds) {
      if (isMember_[seed]) indexes.try_emplace(groups.find_set(seed), indexes.size());
    }
    std::vector<Region> regions(indexes.size());
    for (Position position = 0; position < body_.size(); ++position) {
      if (!isMember_[position]) continue;
      if (const auto index = indexes.find(groups.find_set(position)); index != indexes.end())
        regions[index->second].push_back(position);
    }
    return regions;
  }

 private:
  [[nodiscard]] Position memberDefining(ValueId id, Position reader) const {
    const ir::Value& value = values_[id];
    const bool isLocal = value.kind == ir::Value::Kind::Definition && value.block == analyses_.flow().blockOf(reader);
    return isLocal && isMember_[value.position] ? value.position : kNone;
  }

  bool qualifies(Position position) {
    const Statement& statement = body_[position];
    const ir::ControlFlow& flow = analyses_.flow();
    if (!isLiftable(statement) || !flow[flow.blockOf(position)].isReachable()) return false;
    // A constant is read as one wherever it is used, and would only tie unrelated sums together.
    if (statement.is(Opcode::Mov) && !statement.isGuarded() && statement.operands.size() == 2 &&
        statement.operands[1].isImmediate()) {
      return false;
    }
    if (statement.isGuarded() &&
        (touchesFlag(statement) || statement.slot(0).size() != 1 || !statement.operands[0].isRegister())) {
      return false;
    }
    const bool hasPlainRegisters = std::ranges::all_of(statement.operands, [&](const ir::Operand& operand) {
      if (!operand.isRegister()) return true;
      const ir::Type type = function_.typeOf(operand.id);
      return !ir::isFloat(type) && ir::bitWidth(type) != 8 && ir::bitWidth(type) <= 64 && !values_.isPinned(operand.id);
    });
    return hasPlainRegisters && !(statement.isGuarded() && values_.isPinned(statement.guard)) &&
           !analyses_.fusion().touchesProduct(position);
  }

  // ptxas has its own instructions for addresses, and the memory passes want to see them as they are.
  void excludeAddresses() {
    std::vector<uint32_t> addressUses(values_.size());
    for (auto position = static_cast<Position>(body_.size()); position-- > 0;) {
      const Statement& statement = body_[position];
      if (!statement.isInstruction() || statement.operands.empty()) continue;
      const ValueId result = statement.operands[0].written ? values_.operand(position, 0) : kNone;
      const bool isAddress =
          result != kNone && addressUses[result] > 0 && !touchesFlag(statement) &&
          (addressUses[result] == values_[result].useCount || (statement.is(Opcode::Add) && is64Bit(statement)));
      if (isAddress) isMember_[position] = false;
      for (size_t index = 0; index < statement.operands.size(); ++index) {
        const ValueId value = values_.operand(position, index);
        if (value != kNone && (statement.operands[index].address || (isAddress && index > 0))) ++addressUses[value];
      }
    }
  }

  // A chain is lifted whole or not at all. It has to stay in its block and in one family, and not span a call.
  void excludeBrokenChains() {
    std::vector<Position> chain;
    bool isWhole = true;
    uint32_t unread = 0;
    const auto close = [&] {
      for (const Position position : chain) isMember_[position] = isMember_[position] && isWhole && unread == 0;
      chain.clear();
      isWhole = true;
      unread = 0;
    };
    for (const ir::Block& block : analyses_.flow().blocks()) {
      if (!block.isReachable()) continue;
      for (Position position = block.begin; position < block.end; ++position) {
        const Statement& statement = body_[position];
        if (!statement.isInstruction()) continue;
        if (statement.mnemonic->opcode == Opcode::Call) close();
        if (!touchesFlag(statement)) continue;
        if (!statement.mnemonic->readsCarry) {
          close();
        } else if (chain.empty() || subtracts(body_[chain.back()]) != subtracts(statement)) {
          isWhole = false;
        } else {
          --unread;
        }
        chain.push_back(position);
        isWhole = isWhole && isMember_[position];
        if (statement.mnemonic->writesCarry) unread += values_[values_.carryOut(position)].useCount;
      }
      close();
    }
  }

  // Looks through a move or two.
  [[nodiscard]] bool comesFrom(Position position, size_t operand, const auto& matches, unsigned depth = 0) const {
    const ValueId id = values_.operand(position, operand);
    if (id == kNone || values_[id].kind != ir::Value::Kind::Definition) return false;
    const Statement& source = body_[values_[id].position];
    if (source.is(Opcode::Mov) && source.operands.size() == 2)
      return depth < 2 && comesFrom(values_[id].position, 1, matches, depth + 1);
    return matches(source);
  }

  // Whether a predicate does more than steer branches.
  [[nodiscard]] bool becomesData(Position position) const {
    const ValueId result = values_.operand(position, 0);
    return result != kNone && std::ranges::any_of(values_.users(result), [&](Position user) {
             const Statement& statement = body_[user];
             return statement.effect() == ir::Effect::Pure && !ir::isFloat(statement.type());
           });
  }

  [[nodiscard]] bool isSeed(Position position) const {
    const Statement& statement = body_[position];
    switch (statement.opcode()) {
      case Opcode::Set:
      case Opcode::Setp: {
        if (!isLiftable(statement)) return false;
        const size_t first = statement.slot(0).size();
        const bool isOrder =
            statement.mnemonic->comparison > Comparison::Ne && !ir::isSigned(statement.mnemonic->slotType(1));
        const bool readsSum = comesFrom(position, first, isSum) || comesFrom(position, first + 1, isSum);
        return (isOrder || (readsSum && (is64Bit(statement) || statement.mnemonic->comparison <= Comparison::Ne))) &&
               becomesData(position);
      }
      case Opcode::Mul:
      case Opcode::Mad:
      case Opcode::Madc:
        if (touchesFlag(statement) && !is64Bit(statement)) return !isHalfOfPair(position);
        if (is64Bit(statement))
          return statement.has(Modifier::Hi) || touchesFlag(statement) || statement.operands[2].isRegister();
        return false;
      case Opcode::Add:
      case Opcode::Sub:
        return is64Bit(statement) && touchesFlag(statement) &&
               !comesFrom(position, 1, [](const Statement& source) { return source.has(Modifier::Wide); });
      case Opcode::Shr:
      case Opcode::Mov:
        return takesTop(statement) &&
               comesFrom(position, statement.is(Opcode::Mov) ? statement.operands.size() - 1 : 1,
                         [&](const Statement& source) {
                           const bool isLogic =
                               source.is(Opcode::Or) || source.is(Opcode::Xor) || source.is(Opcode::And);
                           return (isSum(source) && !touchesFlag(source)) || (isLogic && statement.is(Opcode::Shr));
                         });
      default: return false;
    }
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
  ir::Analyses& analyses_;
  const ir::Values& values_;
  std::vector<bool> isMember_;
};

}  // namespace

bool mayHaveRegions(const ir::Function& function) {
  // ptxas gets the borrow wrong when it subtracts a shifted cnot, and no compiler emits cnot.
  if (std::ranges::any_of(function.body, [](const Statement& statement) { return statement.is(Opcode::Cnot); }))
    return false;
  return std::ranges::any_of(function.body, [](const Statement& statement) {
    return statement.is(Opcode::Setp) || statement.is(Opcode::Set) || takesTop(statement) ||
           (statement.opcode() != Opcode::Unknown && ir::isInteger(statement.type()) &&
            (touchesFlag(statement) ||
             ((statement.is(Opcode::Mul) || statement.is(Opcode::Mad)) && is64Bit(statement))));
  });
}

std::vector<Region> findRegions(const ir::Function& function, ir::Analyses& analyses) {
  return RegionFinder(function, analyses).run();
}

}  // namespace ptxopt::passes::carry
