#include "ir/type.h"

#include <array>

#include "ir/spelling.h"

namespace ptxopt::ir {
namespace {

constexpr auto kTypeNames =
    std::to_array<std::string_view>({"",   "pred", "b8",  "b16", "b32", "b64",   "b128", "u8",     "u16", "u32", "u64",
                                     "s8", "s16",  "s32", "s64", "f16", "f16x2", "bf16", "bf16x2", "f32", "f64"});
constexpr auto kSpaceNames = std::to_array<std::string_view>({"", "global", "shared", "local", "const", "param"});

}  // namespace

Type untypedOfWidth(unsigned bits) {
  switch (bits) {
    case 1: return Type::Pred;
    case 8: return Type::B8;
    case 16: return Type::B16;
    case 32: return Type::B32;
    case 64: return Type::B64;
    case 128: return Type::B128;
    default: return Type::None;
  }
}

Type widened(Type type) {
  const bool hasWider = isInteger(type) && bitWidth(type) < 64;
  return hasWider ? static_cast<Type>(static_cast<int>(type) + 1) : Type::None;
}

std::string_view nameOf(Type type) { return kTypeNames.at(static_cast<size_t>(type)); }
std::string_view nameOf(Space space) { return kSpaceNames.at(static_cast<size_t>(space)); }
std::optional<Type> typeNamed(std::string_view name) { return enumeratorNamed<Type>(kTypeNames, name); }
std::optional<Space> spaceNamed(std::string_view name) { return enumeratorNamed<Space>(kSpaceNames, name); }

}  // namespace ptxopt::ir
