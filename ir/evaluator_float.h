// The evaluator's floating-point half.
#pragma once

#include <compare>
#include <optional>
#include <span>

#include "ir/mnemonic.h"

namespace ptxopt::ir {

// Arithmetic, min, max, abs, neg, copysign and testp on a float type, pairs included.
std::optional<uint64_t> evaluateFloat(const Mnemonic& mnemonic, std::span<const uint64_t> sources);

// A cvt with a float type on either side.
uint64_t convertFloat(const Mnemonic& mnemonic, std::span<const uint64_t> sources);

// For a pair type, compares the low halves.
std::partial_ordering compareFloats(Type type, uint64_t a, uint64_t b, bool flush);

}  // namespace ptxopt::ir
