// A function's analyses, each built when first asked for.
#pragma once

#include <optional>

#include "ir/fusion.h"
#include "ir/known_bits.h"

namespace ptxopt::ir {

// Describes the function as it is now, and must be dropped when the function changes.
class Analyses {
 public:
  explicit Analyses(const Function& function) : function_(function) {}

  const ControlFlow& flow() { return flow_ ? *flow_ : flow_.emplace(function_); }
  const Values& values() { return values_ ? *values_ : values_.emplace(function_, flow()); }
  const KnownBits& knownBits() { return knownBits_ ? *knownBits_ : knownBits_.emplace(function_, values()); }
  const Fusion& fusion() { return fusion_ ? *fusion_ : fusion_.emplace(function_, flow(), values()); }

 private:
  const Function& function_;
  std::optional<ControlFlow> flow_;
  std::optional<Values> values_;
  std::optional<KnownBits> knownBits_;
  std::optional<Fusion> fusion_;
};

}  // namespace ptxopt::ir
