// PTX's scalar types and state spaces.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace ptxopt::ir {

// clang-format off
enum class Type : uint8_t {
  None, Pred,
  B8, B16, B32, B64, B128,
  U8, U16, U32, U64,
  S8, S16, S32, S64,
  F16, F16x2, BF16, BF16x2, F32, F64,
};
// clang-format on

enum class Space : uint8_t { Generic, Global, Shared, Local, Const, Param };

constexpr bool isUntyped(Type type) { return type >= Type::B8 && type <= Type::B128; }
constexpr bool isSigned(Type type) { return type >= Type::S8 && type <= Type::S64; }
constexpr bool isFloat(Type type) { return type >= Type::F16; }
// Untyped bits count as integers.
constexpr bool isInteger(Type type) { return type >= Type::B8 && type <= Type::S64; }

constexpr unsigned bitWidth(Type type) {
  using enum Type;
  switch (type) {
    case None: return 0;
    case Pred: return 1;
    case B8:
    case U8:
    case S8: return 8;
    case B16:
    case U16:
    case S16:
    case F16:
    case BF16: return 16;
    case B64:
    case U64:
    case S64:
    case F64: return 64;
    case B128: return 128;
    default: return 32;
  }
}

constexpr uint64_t lowMask(unsigned bits) { return bits >= 64 ? ~uint64_t{0} : (uint64_t{1} << bits) - 1; }

constexpr int64_t signExtend(uint64_t value, unsigned bits) {
  return bits >= 64 ? static_cast<int64_t>(value) : static_cast<int64_t>(value << (64 - bits)) >> (64 - bits);
}

// The .bN type of a width, .pred for one bit, or None.
Type untypedOfWidth(unsigned bits);
// The type of the same kind and twice the width, as mul.wide gives.
Type widened(Type type);

// Names are spelled without their dot. The generic space has the empty name.
std::string_view nameOf(Type type);
std::string_view nameOf(Space space);
std::optional<Type> typeNamed(std::string_view name);
std::optional<Space> spaceNamed(std::string_view name);

}  // namespace ptxopt::ir
