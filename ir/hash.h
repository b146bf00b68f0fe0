// A hash that is the same on every machine, for seeded choices that have to be repeatable.
#pragma once

#include <cstdint>

namespace ptxopt::ir {

// The finalizer of SplitMix64.
constexpr uint64_t mix(uint64_t state, uint64_t value) {
  uint64_t bits = (state * 0xd1342543de82ef95) + value + 0x9e3779b97f4a7c15;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

template <typename Range>
constexpr uint64_t mixAll(uint64_t state, const Range& values) {
  for (const auto value : values) state = mix(state, static_cast<uint64_t>(value));
  return state;
}

}  // namespace ptxopt::ir
