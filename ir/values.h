// SSA form as a view: the value that each operand reads or writes.
#pragma once

#include <span>
#include <vector>

#include "ir/control_flow.h"

namespace ptxopt::ir {

using ValueId = uint32_t;

struct Value {
  enum class Kind : uint8_t {
    Undefined,   // What a register holds before its first write.
    Definition,  // Written by the statement at `position`.
    Phi,         // Merged at the start of `block`.
    Pinned,      // Read from a pinned register by the statement at `position`.
  };

  Kind kind = Kind::Undefined;
  uint16_t operand = 0;  // Of a definition: its index among the statement's operands.
  RegisterId reg = kNone;
  BlockId block = 0;
  Position position = 0;
  // Of a definition that is guarded or opaque: the value that stays if nothing is written. Otherwise kNone.
  ValueId previous = kNone;
  uint32_t firstIncoming = 0;
  uint32_t useCount = 0;  // By statements, by later conditional definitions, and by phis that are used.
};

// Values are numbered in dominator order, so that only a phi can depend on a later one. Statements in unreachable
// blocks have no values.
class Values {
 public:
  static constexpr ValueId kUndefined = 0;

  Values(const Function& function, const ControlFlow& flow);

  [[nodiscard]] const ControlFlow& flow() const { return flow_; }
  [[nodiscard]] size_t size() const { return values_.size(); }
  [[nodiscard]] const Value& operator[](ValueId id) const { return values_[id]; }

  // Each gives kNone where the statement has no such register.
  [[nodiscard]] ValueId operand(Position position, size_t index) const {
    return slots_[firstSlot_[position] + 3 + index];
  }
  [[nodiscard]] ValueId guard(Position position) const { return slots_[firstSlot_[position]]; }
  [[nodiscard]] ValueId carryIn(Position position) const { return slots_[firstSlot_[position] + 1]; }
  [[nodiscard]] ValueId carryOut(Position position) const { return slots_[firstSlot_[position] + 2]; }

  // The instruction that alone decides the value: understood, unguarded, and not writing a pinned register. Or null.
  [[nodiscard]] const Statement* definition(ValueId id) const {
    if (id == kNone) return nullptr;
    const Value& value = values_[id];
    const bool decides = value.kind == Value::Kind::Definition && value.previous == kNone && !isPinned(value.reg);
    return decides ? &function_.body[value.position] : nullptr;
  }
  // A phi's inputs, in the order of its block's predecessors.
  [[nodiscard]] std::span<const ValueId> incoming(ValueId phi) const;
  // Whether the value's register still holds it just before `position`, which its definition must dominate.
  [[nodiscard]] bool isAvailable(ValueId id, Position position) const;
  // Whether one statement alone writes the register, and it dominates all reads.
  [[nodiscard]] bool isAssignedOnce(RegisterId reg) const { return usage_[reg] == Usage::Once; }
  [[nodiscard]] bool isPinned(RegisterId reg) const { return usage_[reg] == Usage::Pinned; }
  // The statements that read the value, once for each read. If `useCount` is larger, a phi reads it too.
  [[nodiscard]] std::span<const Position> users(ValueId id) const;

  // Calls `visit(ValueId)` for all that the statement reads: operands, guard, flag, and what it may leave unchanged.
  template <typename Visit>
  void forEachInput(Position position, Visit visit) const {
    for (uint32_t slot = firstSlot_[position]; slot < firstSlot_[position + 1]; ++slot) {
      ValueId id = slots_[slot];
      if (id == kNone) continue;
      if (isWrittenAt(slot, position)) id = values_[id].previous;
      if (id != kNone) visit(id);
    }
  }

  // Calls `visit(ValueId)` for all that the statement writes, the flag included.
  template <typename Visit>
  void forEachOutput(Position position, Visit visit) const {
    for (uint32_t slot = firstSlot_[position] + 2; slot < firstSlot_[position + 1]; ++slot) {
      if (slots_[slot] != kNone && isWrittenAt(slot, position)) visit(slots_[slot]);
    }
  }

 private:
  friend class ValueBuilder;
  enum class Usage : uint8_t { Once, InOneBlock, AcrossBlocks, Pinned };
  // From `time` on, in a walk over the dominator tree, the register holds `value`.
  struct Change {
    RegisterId reg;
    uint32_t time;
    ValueId value;
  };

  [[nodiscard]] bool isWrittenAt(uint32_t slot, Position position) const {
    const uint32_t index = slot - firstSlot_[position];
    return index == 2 || (index > 2 && function_.body[position].operands[index - 3].written);
  }
  [[nodiscard]] uint32_t timeOf(Position position) const {
    const BlockId block = flow_.blockOf(position);
    return blockTimes_[block] + position - flow_[block].begin;
  }

  const Function& function_;
  const ControlFlow& flow_;
  std::vector<Value> values_;
  std::vector<Usage> usage_;
  std::vector<uint32_t> firstSlot_;
  std::vector<ValueId> slots_;  // For each statement: guard, carry in, carry out, operands.
  std::vector<ValueId> incoming_;
  std::vector<uint32_t> blockTimes_;
  // These are indexed when first asked for.
  mutable std::vector<Change> changes_;
  mutable bool changesSorted_ = false;
  mutable std::vector<uint32_t> firstUser_;
  mutable std::vector<Position> users_;
};

}  // namespace ptxopt::ir
