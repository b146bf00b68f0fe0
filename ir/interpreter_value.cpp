#include "ir/interpreter_value.h"

#include <algorithm>
#include <ranges>

#include "ir/evaluator.h"

namespace ptxopt::ir {
namespace {

constexpr uint64_t kAllBits = ~uint64_t{0};

// The leading sources whose bits are only moved, masked or inverted. The others steer that.
size_t dataSourcesOf(const Mnemonic& mnemonic) {
  using enum Opcode;
  switch (mnemonic.opcode) {
    case Cvt: return isInteger(mnemonic.type) && isInteger(mnemonic.sourceType) && mnemonic.modifiers == 0 ? 1 : 0;
    case Bfe:
    case Brev:
    case Not:
    case Shl:
    case Shr: return 1;
    case And:
    case Bfi:
    case Or:
    case Prmt:
    case Selp:
    case Shf:
    case Slct: return 2;
    default: return 0;
  }
}

}  // namespace

MarkedBits MarkedBits::of(std::span<const MarkedByte> bytes) {
  MarkedBits bits;
  for (const MarkedByte byte : bytes | std::views::take(sizeof(Uint128)) | std::views::reverse) {
    bits = (bits << 8) | MarkedBits{byte.value, byte.undefined};
  }
  return bits;
}

MarkedBytes MarkedBits::bytes(size_t count) const {
  MarkedBytes data;
  for (MarkedBits rest = *this; data.size() < count; rest = rest >> 8) {
    data.push_back({static_cast<uint8_t>(rest.value), static_cast<uint8_t>(rest.undefined)});
  }
  return data;
}

MarkedBits MarkedBits::truncated(unsigned width) const {
  return width == 0 || width > 64 ? *this : MarkedBits{value & lowMask(width), undefined & lowMask(width)};
}

MarkedBits MarkedBits::signExtended(unsigned width) const {
  const auto extended = [&](Uint128 bits) {
    return static_cast<uint64_t>(signExtend(static_cast<uint64_t>(bits), width));
  };
  return {extended(value), extended(undefined)};
}

MarkedBits MarkedBits::plus(uint64_t offset) const {
  return {value + offset, undefined == 0 || offset == 0 ? undefined : ~Uint128{0}};
}

uint64_t undefinedResult(const Mnemonic& mnemonic, std::span<const MarkedBits> sources) {
  const bool divides = mnemonic.opcode == Opcode::Div || mnemonic.opcode == Opcode::Rem;
  if (divides && isInteger(mnemonic.type) && sources[1].value == 0) return kAllBits;
  if (std::ranges::all_of(sources, [](const MarkedBits& source) { return source.undefined == 0; })) return 0;
  if (mnemonic.opcode == Opcode::Xor) return static_cast<uint64_t>(sources[0].undefined | sources[1].undefined);
  std::vector<uint64_t> least;
  std::vector<uint64_t> greatest;
  for (const MarkedBits& source : sources) {
    if (source.undefined != 0 && least.size() >= dataSourcesOf(mnemonic)) return kAllBits;
    least.push_back(static_cast<uint64_t>(source.value & ~source.undefined));
    greatest.push_back(static_cast<uint64_t>(source.value | source.undefined));
  }
  // Each bit of the result is monotonic in the data, so it is defined if it is the same at both extremes.
  const auto low = evaluate(mnemonic, least);
  const auto high = evaluate(mnemonic, greatest);
  return low && high ? low->value ^ high->value : kAllBits;
}

}  // namespace ptxopt::ir
