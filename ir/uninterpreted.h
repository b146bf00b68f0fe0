// What can be said of an opaque instruction without knowing what it computes.
#pragma once

#include <string>
#include <vector>

#include "ir/module.h"

namespace ptxopt::ir {

struct Uninterpreted {
  struct Argument {
    Operand operand;  // A literal is an immediate here, and `bits` of a name is the offset that is added to it.
    bool isRead = true;
    bool isWritten = false;
  };

  Uninterpreted(const Module& module, const Function& function, const Statement& statement);

  std::string shape;  // Its text without the guard, spaces and comments, and with `_` for each argument.
  std::vector<Argument> arguments;
  bool touchesMemory = false;  // Or lets other threads do so.
  // Like bmsk, or an add with an unknown modifier, it concerns no other thread: plain instructions could replace it.
  bool isReplaceable = false;
};

}  // namespace ptxopt::ir
