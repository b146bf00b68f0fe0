#include "passes/carry/regions.h"

#include <algorithm>
#include <boost/pending/disjoint_sets.hpp>
#include <boost/unordered/unordered_flat_map.hpp>
#include <map>

#include "passes/carry/instructions.h"
#include "passes/carry/lifter.h"
#include "passes/carry/seeds.h"

namespace ptxopt::passes::carry {
namespace {

using ir::kNone;
using ir::Opcode;
using ir::Position;
using ir::Statement;
using ir::ValueId;

class RegionFinder {
 public:
  RegionFinder(const ir::Function& function, ir::Analyses& analyses)
      : function_(function),
        body_(function.body),
        analyses_(analyses),
        values_(analyses.values()),
        isMember_(body_.size()) {}

  std::vector<Region> run() {
    const std::vector<Position> seeds = findSeeds(function_, analyses_.flow(), values_);
    if (seeds.empty()) return {};
    const std::vector<Position> members = findMembers(seeds);
    boost::disjoint_sets_with_storage<> groups(body_.size());
    boost::unordered_flat_map<std::pair<ValueId, ValueId>, Position> lastWithPair;
    for (const Position position : members) {
      if (const auto pair = operandPair(function_, values_, position)) {
        const Position partner = std::exchange(lastWithPair.try_emplace(*pair, position).first->second, position);
        if (analyses_.flow().blockOf(partner) == analyses_.flow().blockOf(position)) {
          groups.union_set(partner, position);
        }
      }
      values_.forEachInput(position, [&](ValueId input) {
        if (const Position source = memberDefining(input, position); source != kNone) {
          groups.union_set(source, position);
        }
      });
    }
    std::map<size_t, size_t> indexes;
    for (const Position seed : seeds) {
      if (isMember_[seed]) indexes.try_emplace(groups.find_set(seed), indexes.size());
    }
    std::vector<Region> regions(indexes.size());
    for (const Position position : members) {
      if (const auto index = indexes.find(groups.find_set(position)); index != indexes.end()) {
        regions[index->second].push_back(position);
      }
    }
    return regions;
  }

 private:
  // The instructions that may join a region, in the blocks that have a seed.
  std::vector<Position> findMembers(const std::vector<Position>& seeds) {
    const ir::ControlFlow& flow = analyses_.flow();
    std::vector<Position> members;
    Position next = 0;
    for (const Position seed : seeds) {
      const ir::Block& block = flow[flow.blockOf(seed)];
      for (next = std::max(next, block.begin); next < block.end; ++next) {
        isMember_[next] = qualifies(next);
        members.push_back(next);
      }
    }
    excludeAddresses();
    excludeBrokenChains();
    std::erase_if(members, [&](Position position) { return !isMember_[position]; });
    return members;
  }

  [[nodiscard]] Position memberDefining(ValueId id, Position reader) const {
    const ir::Value& value = values_[id];
    const bool isLocal = value.kind == ir::Value::Kind::Definition && value.block == analyses_.flow().blockOf(reader);
    return isLocal && isMember_[value.position] ? value.position : kNone;
  }

  // ptxas makes one instruction of the two, and no chain could.
  [[nodiscard]] bool addsSignedProduct(Position position) const {
    bool found = false;
    values_.forEachInput(position, [&](ValueId input) {
      const Statement* source = values_.definition(input);
      found = found || (source != nullptr && source->is(Opcode::Mul) && source->has(ir::Modifier::Wide) &&
                        source->type() == ir::Type::S32);
    });
    return found && body_[position].is(Opcode::Add) && !touchesFlag(body_[position]);
  }

  bool qualifies(Position position) {
    const Statement& statement = body_[position];
    if (!isLiftable(statement)) return false;
    // A constant is read as one wherever it is used, and would only tie unrelated sums together.
    if (statement.is(Opcode::Mov) && !statement.isGuarded() && statement.operands.size() == 2 &&
        statement.operands[1].isImmediate()) {
      return false;
    }
    if (addsSignedProduct(position)) return false;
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

  const ir::Function& function_;
  const std::vector<Statement>& body_;
  ir::Analyses& analyses_;
  const ir::Values& values_;
  std::vector<bool> isMember_;
};

}  // namespace

std::vector<Region> findRegions(const ir::Function& function, ir::Analyses& analyses) {
  // ptxas gets the borrow wrong when it subtracts a shifted cnot, and no compiler emits cnot.
  const bool hasCnot = std::ranges::any_of(function.body, [](const Statement& at) { return at.is(Opcode::Cnot); });
  if (hasCnot || analyses.values().isPinned(ir::kCarryFlag)) return {};
  return RegionFinder(function, analyses).run();
}

}  // namespace ptxopt::passes::carry
