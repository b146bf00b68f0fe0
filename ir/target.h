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
constexpr Gate kPermute{.version = 20, .sm = 20};
constexpr Gate kNoUnroll{.version = 20, .sm = 20};
constexpr Gate kSubnormals{.version = 20, .sm = 20};  // Earlier, every f32 instruction flushes them.
constexpr Gate kVideoBytes{.version = 30, .sm = 30};
constexpr Gate kHalfArithmetic{.version = 42, .sm = 53};
constexpr Gate kDotProduct{.version = 50, .sm = 61};
constexpr Gate kPackSaturated{.version = 65, .sm = 72};
constexpr Gate kBfloatFma{.version = 70, .sm = 80};
constexpr Gate kMinMaxNaN{.version = 70, .sm = 80};
constexpr Gate kMinMaxXorsign{.version = 72, .sm = 86};
constexpr Gate kBfloatArithmetic{.version = 78, .sm = 90};
constexpr Gate kAccess256{.version = 88, .sm = 100};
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
