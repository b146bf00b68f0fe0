// What can be said of an opaque instruction without knowing what it computes.
#pragma once

#include <string>

#include "ir/module.h"

namespace ptxopt::ir {

struct Uninterpreted {
  Uninterpreted(const Module& module, const Statement& statement);

  [[nodiscard]] bool reads(const Operand& operand) const { return !writes(operand) || readsFirstSlot; }
  [[nodiscard]] bool writes(const Operand& operand) const {
    return writesFirstSlot && operand.slot == 0 && !operand.address;
  }

  std::string shape;                  // Its text without the guard, spaces and the names of registers.
  std::span<const Operand> operands;  // Without the guard.
  bool writesFirstSlot = true;
  bool readsFirstSlot = false;
  bool touchesMemory = false;  // Or lets other threads do so.
};

}  // namespace ptxopt::ir
