// The lexer's DFA, which the build makes from PtxLexer.g4.
#pragma once

#include <array>
#include <cstdint>

namespace ptxopt::grammar {

// A byte that cannot continue a token ends it, and begins the next one in the same step.
struct ScannerStep {
  // The DFA is stuck if the bytes so far are no token and begin none.
  static constexpr uint16_t kStuck = 0;
  static constexpr uint16_t kStart = 1;

  uint16_t state = kStuck;
  bool beginsToken = false;
  bool keepsPrevious = false;  // A token ended, and not a skipped one.
};

// Token types, besides ANTLR's.
constexpr uint8_t kNoToken = 0;
constexpr uint8_t kSkippedToken = 0xFF;

// By byte and then by state, so that only one load has to wait for the state.
extern const std::array<const ScannerStep*, 256> kScannerSteps;
// By state.
extern const uint8_t* const kScannerTokens;

}  // namespace ptxopt::grammar
