// Which values ptxas might trace back to a float multiply that it is free to fuse with an add.
#pragma once

#include <vector>

#include "ir/values.h"

namespace ptxopt::ir {

// ptxas fuses an unrounded mul with an unrounded add when it can see from one to the other, and that changes the
// result's bits. It sees through some moves, packs and memory and not through others. So no rewrite may change the
// way that such a product travels, except by adding or removing a plain mov.
class Fusion {
 public:
  Fusion(const Function& function, const ControlFlow& flow, const Values& values);

  [[nodiscard]] bool carriesProduct(ValueId id) const { return id != kNone && !carries_.empty() && carries_[id]; }
  // Whether the statement reads or writes such a value.
  [[nodiscard]] bool touchesProduct(Position position) const;
  // Whether such a value is stored where ptxas might follow it.
  [[nodiscard]] bool passesThroughMemory() const { return escaped_; }

 private:
  const Values& values_;
  std::vector<bool> carries_;
  bool escaped_ = false;
};

}  // namespace ptxopt::ir
