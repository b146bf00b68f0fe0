// What a module's .version and .target allow.
#pragma once

namespace ptxopt::ir {

// The least .version and .target that an instruction needs.
struct Gate {
  unsigned version = 0;  // 78 for PTX 7.8.
  unsigned sm = 0;       // 90 for sm_90 and sm_90a.
};

namespace gates {
constexpr Gate kMultiplyCarry{.version = 30, .sm = 20};
constexpr Gate kFunnelShift{.version = 31, .sm = 32};
constexpr Gate kCarry64{.version = 43, .sm = 20};
constexpr Gate kLop3{.version = 43, .sm = 50};
}  // namespace gates

struct Target {
  [[nodiscard]] bool supports(Gate gate) const { return version >= gate.version && sm >= gate.sm; }

  unsigned version = 0;
  unsigned sm = 0;
  const char* suffix = "";  // "a" for sm_90a.
  unsigned addressBits = 32;
  bool debug = false;
};

}  // namespace ptxopt::ir
