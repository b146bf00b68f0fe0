#include "ir/values.h"

#include <algorithm>
#include <numeric>

namespace ptxopt::ir {
namespace {

// A stable counting sort.
template <typename Item>
void groupByRegister(std::vector<Item>& items, RegisterId Item::* reg, size_t registers) {
  std::vector<uint32_t> next(registers + 1);
  for (const Item& item : items) ++next[item.*reg + 1];
  std::partial_sum(next.begin(), next.end(), next.begin());
  std::vector<Item> sorted(items.size());
  for (const Item& item : items) sorted[next[item.*reg]++] = item;
  items = std::move(sorted);
}

}  // namespace

class ValueBuilder {
 public:
  explicit ValueBuilder(Values& values)
      : values_(values), function_(values.function_), flow_(values.flow_), phis_(flow_.blocks().size()) {}

  void build() {
    classifyRegisters();
    placePhis();
    rename();
    countUsesByPhis();
  }

 private:
  using Usage = Values::Usage;
  struct Phi {
    RegisterId reg;
    uint32_t firstIncoming;
  };

  static bool writesConditionally(const Statement& statement) { return statement.isGuarded() || statement.opaque; }

  void classifyRegisters() {
    std::vector<Usage>& usage = values_.usage_;
    usage.reserve(function_.registers.size());
    for (const Register& reg : function_.registers) usage.push_back(reg.pinned ? Usage::Pinned : Usage::Once);
    std::vector<BlockId> lastWritten(usage.size(), kNone);
    std::vector<bool> readAcrossBlocks(usage.size());
    for (const BlockId block : flow_.preorder()) {
      const auto read = [&](RegisterId reg) {
        if (lastWritten[reg] == block) return;
        readAcrossBlocks[reg] = true;
        const bool dominated = lastWritten[reg] != kNone && flow_.dominates(lastWritten[reg], block);
        if (!dominated) usage[reg] = std::max(usage[reg], Usage::AcrossBlocks);
      };
      const auto write = [&](RegisterId reg) {
        if (lastWritten[reg] != kNone) usage[reg] = std::max(usage[reg], Usage::InOneBlock);
        if (std::exchange(lastWritten[reg], block) != block) writes_.emplace_back(reg, block);
      };
      for (Position position = flow_[block].begin; position < flow_[block].end; ++position) {
        forEachRegister(function_.body[position], read, write);
      }
    }
    for (RegisterId reg = 0; reg < usage.size(); ++reg) {
      if (usage[reg] == Usage::InOneBlock && readAcrossBlocks[reg]) usage[reg] = Usage::AcrossBlocks;
    }
  }

  static void forEachRegister(const Statement& statement, const auto& read, const auto& write) {
    if (!statement.isInstruction()) return;
    const bool conditional = writesConditionally(statement);
    if (statement.isGuarded()) read(statement.guard);
    if (statement.mnemonic->readsCarry || (statement.mnemonic->writesCarry && conditional)) read(kCarryFlag);
    for (const Operand& operand : statement.operands) {
      if (operand.isRegister() && (!operand.written || conditional)) read(operand.id);
    }
    for (const Operand& operand : statement.operands) {
      if (operand.isRegister() && operand.written) write(operand.id);
    }
    if (statement.mnemonic->writesCarry) write(kCarryFlag);
  }

  // Empty if that takes more than `budget_` steps.
  std::vector<std::vector<BlockId>> dominanceFrontiers() {
    std::vector<std::vector<BlockId>> frontiers(flow_.blocks().size());
    for (const BlockId join : flow_.preorder()) {
      for (BlockId block : flow_[join].predecessors) {
        for (; block != flow_[join].dominator; block = flow_[block].dominator) {
          if (!frontiers[block].empty() && frontiers[block].back() == join) break;
          if (--budget_ < 0) return {};
          frontiers[block].push_back(join);
        }
      }
    }
    return frontiers;
  }

  // Phis can number registers times blocks. Registers that come after the budget is spent count as pinned.
  void placePhis() {
    std::erase_if(writes_, [&](const auto& write) { return values_.usage_[write.first] != Usage::AcrossBlocks; });
    if (writes_.empty()) return;
    groupByRegister(writes_, &std::pair<RegisterId, BlockId>::first, function_.registers.size());
    const auto frontiers = dominanceFrontiers();
    std::vector<RegisterId> lastPhi(flow_.blocks().size(), kNone);
    std::vector<BlockId> work;
    for (auto write = writes_.begin(); write != writes_.end();) {
      const RegisterId reg = write->first;
      for (; write != writes_.end() && write->first == reg; ++write) work.push_back(write->second);
      if (budget_ < 0) {
        values_.usage_[reg] = Usage::Pinned;
        work.clear();
      }
      while (!work.empty()) {
        const BlockId block = work.back();
        work.pop_back();
        for (const BlockId join : frontiers[block]) {
          --budget_;
          if (std::exchange(lastPhi[join], reg) == reg) continue;
          phis_[join].push_back({.reg = reg, .firstIncoming = static_cast<uint32_t>(values_.incoming_.size())});
          values_.incoming_.resize(values_.incoming_.size() + flow_[join].predecessors.size());
          budget_ -= std::ssize(flow_[join].predecessors);
          work.push_back(join);
        }
      }
    }
  }

  void rename() {
    std::vector<uint32_t>& firstSlot = values_.firstSlot_;
    firstSlot.reserve(function_.body.size() + 1);
    firstSlot.push_back(0);
    for (const Statement& statement : function_.body) {
      firstSlot.push_back(firstSlot.back() + 3 + static_cast<uint32_t>(statement.operands.size()));
    }
    values_.slots_.assign(firstSlot.back(), kNone);
    values_.blockTimes_.resize(flow_.blocks().size());
    values_.values_.reserve(function_.body.size() + (function_.body.size() / 4) + values_.incoming_.size() + 1);
    values_.values_.emplace_back();
    current_.assign(function_.registers.size(), Values::kUndefined);

    // For each edge, its index among the predecessors of its end.
    std::vector<boost::container::small_vector<std::pair<BlockId, uint32_t>, 2>> edges(flow_.blocks().size());
    for (const BlockId block : flow_.preorder()) {
      if (phis_[block].empty()) continue;
      const auto& predecessors = flow_[block].predecessors;
      for (uint32_t index = 0; index < predecessors.size(); ++index) {
        edges[predecessors[index]].emplace_back(block, index);
      }
    }

    std::vector<std::pair<BlockId, size_t>> open;
    for (const BlockId block : flow_.preorder()) {
      for (; !open.empty() && !flow_.dominates(open.back().first, block); open.pop_back()) undoTo(open.back().second);
      open.emplace_back(block, undo_.size());
      renameBlock(block);
      for (const auto& [successor, index] : edges[block]) {
        for (const Phi& phi : phis_[successor]) values_.incoming_[phi.firstIncoming + index] = current_[phi.reg];
      }
    }
  }

  void renameBlock(BlockId block) {
    values_.blockTimes_[block] = time_;
    for (const Phi& phi : phis_[block]) {
      define({.kind = Value::Kind::Phi,
              .reg = phi.reg,
              .block = block,
              .position = flow_[block].begin,
              .firstIncoming = phi.firstIncoming});
    }
    for (Position position = flow_[block].begin; position < flow_[block].end; ++position) {
      ++time_;
      if (function_.body[position].isInstruction()) renameInstruction(block, position);
    }
  }

  void renameInstruction(BlockId block, Position position) {
    const Statement& statement = function_.body[position];
    ValueId* slots = &values_.slots_[values_.firstSlot_[position]];
    const auto read = [&](RegisterId reg) {
      const ValueId id = values_.isPinned(reg)
                             ? add({.kind = Value::Kind::Pinned, .reg = reg, .block = block, .position = position})
                             : current_[reg];
      use(id);
      return id;
    };
    const auto write = [&](RegisterId reg, size_t operand) {
      return define({.kind = Value::Kind::Definition,
                     .operand = static_cast<uint16_t>(operand),
                     .reg = reg,
                     .block = block,
                     .position = position,
                     .previous = writesConditionally(statement) ? read(reg) : kNone});
    };
    const Operands& operands = statement.operands;
    if (statement.isGuarded()) slots[0] = read(statement.guard);
    if (statement.mnemonic->readsCarry) slots[1] = read(kCarryFlag);
    for (size_t index = 0; index < operands.size(); ++index) {
      if (operands[index].isRegister() && !operands[index].written) slots[3 + index] = read(operands[index].id);
    }
    for (size_t index = 0; index < operands.size(); ++index) {
      if (operands[index].isRegister() && operands[index].written) slots[3 + index] = write(operands[index].id, index);
    }
    if (statement.mnemonic->writesCarry) slots[2] = write(kCarryFlag, 0);
  }

  ValueId add(const Value& value) {
    // Field by field: copying a value whose bytes were just stored stalls the processor.
    values_.values_.emplace_back(value.kind, value.operand, value.reg, value.block, value.position, value.previous,
                                 value.firstIncoming);
    return static_cast<ValueId>(values_.values_.size() - 1);
  }

  ValueId define(const Value& value) {
    const ValueId id = add(value);
    if (!values_.isAssignedOnce(value.reg)) {
      undo_.emplace_back(value.reg, current_[value.reg]);
      values_.changes_.push_back({.reg = value.reg, .time = time_, .value = id});
    }
    return current_[value.reg] = id;
  }

  void undoTo(size_t size) {
    for (; undo_.size() > size; undo_.pop_back()) {
      const auto [reg, value] = undo_.back();
      current_[reg] = value;
      values_.changes_.push_back({.reg = reg, .time = time_, .value = value});
    }
  }

  void use(ValueId id) {
    Value& value = values_.values_[id];
    if (value.useCount++ == 0 && value.kind == Value::Kind::Phi) usedPhis_.push_back(id);
  }

  void countUsesByPhis() {
    while (!usedPhis_.empty()) {
      const ValueId phi = usedPhis_.back();
      usedPhis_.pop_back();
      for (const ValueId input : values_.incoming(phi)) use(input);
    }
  }

  Values& values_;
  const Function& function_;
  const ControlFlow& flow_;
  int64_t budget_ = 100'000 + (64 * std::ssize(function_.body));
  std::vector<std::pair<RegisterId, BlockId>> writes_;
  std::vector<std::vector<Phi>> phis_;
  std::vector<ValueId> current_;
  std::vector<ValueId> usedPhis_;  // Those whose inputs are yet to be counted.
  std::vector<std::pair<RegisterId, ValueId>> undo_;
  uint32_t time_ = 0;
};

Values::Values(const Function& function, const ControlFlow& flow) : function_(function), flow_(flow) {
  ValueBuilder(*this).build();
}

std::span<const ValueId> Values::incoming(ValueId phi) const {
  return std::span(incoming_).subspan(values_[phi].firstIncoming, flow_[values_[phi].block].predecessors.size());
}

bool Values::isAvailable(ValueId id, Position position) const {
  const Value& value = values_[id];
  if (value.kind == Value::Kind::Pinned) return value.position == position;
  if (value.kind == Value::Kind::Undefined || isPinned(value.reg)) return false;
  if (isAssignedOnce(value.reg)) return true;
  // Such a register has no phis, so the changes say nothing about other blocks.
  if (usage_[value.reg] == Usage::InOneBlock && value.block != flow_.blockOf(position)) return false;

  if (!std::exchange(changesSorted_, true)) groupByRegister(changes_, &Change::reg, usage_.size());
  const auto next = std::ranges::upper_bound(changes_, std::pair(value.reg, timeOf(position)), {},
                                             [](const Change& change) { return std::pair(change.reg, change.time); });
  return next != changes_.begin() && std::prev(next)->value == id;
}

std::span<const Position> Values::users(ValueId id) const {
  if (firstUser_.empty()) {
    const auto positions = static_cast<Position>(function_.body.size());
    firstUser_.resize(values_.size() + 2);
    for (Position position = 0; position < positions; ++position) {
      forEachInput(position, [&](ValueId input) { ++firstUser_[input + 2]; });
    }
    std::partial_sum(firstUser_.begin(), firstUser_.end(), firstUser_.begin());
    users_.resize(firstUser_.back());
    for (Position position = 0; position < positions; ++position) {
      forEachInput(position, [&](ValueId input) { users_[firstUser_[input + 1]++] = position; });
    }
  }
  return std::span(users_).subspan(firstUser_[id], firstUser_[id + 1] - firstUser_[id]);
}

}  // namespace ptxopt::ir
