#include "driver/equivalence/patterns.h"

#include <algorithm>
#include <cstring>

#include "ir/soft_float.h"

namespace ptxopt::equivalence {
namespace {

// Calls `make(offset)` for each word.
template <typename Make>
void fillWords(std::span<uint8_t> bytes, unsigned width, Make make) {
  for (size_t offset = 0; offset < bytes.size(); offset += width / 8) {
    const uint64_t word = make(offset);
    std::memcpy(&bytes[offset], &word, std::min<size_t>(width / 8, bytes.size() - offset));
  }
}

// A carry passes through limbs a and ~a, and a borrow through a and a.
void relateLimbs(std::span<uint8_t> bytes, unsigned width, Random& random) {
  const size_t distance = random.oneIn(2) ? size_t{4} << random.below(6) : 4 * random.between(1, 24);
  const uint64_t flip = random.oneIn(2) ? ~uint64_t{0} : 0;
  const uint64_t rarity = random.pick({2, 4, 12});
  fillWords(bytes, width, [&](size_t offset) {
    uint64_t word = 0;
    const size_t source = offset < distance ? offset : offset - distance;
    std::memcpy(&word, &bytes[source], std::min<size_t>(width / 8, bytes.size() - source));
    if (offset < distance) return word;
    const bool startsCarry = offset % distance == 0 || random.oneIn(rarity);
    return (word ^ flip) + (startsCarry ? random.below(3) - 1 : 0);
  });
}

// Numbers next to a modulus, whose limbs the code may hold negated.
void spellConstants(std::span<uint8_t> bytes, unsigned width, Random& random, const Hints& hints) {
  const size_t first = random.below(hints.constants.size());
  const size_t limbs = random.pick({1, 2, 4, 6, 8, 12});
  const bool negated = random.oneIn(2);
  fillWords(bytes, width, [&](size_t offset) {
    const uint64_t limb = hints.constants[(first + (offset * 8 / width % limbs)) % hints.constants.size()];
    return (negated ? 0 - limb : limb) + (random.oneIn(4) ? random.below(3) - 1 : 0);
  });
}

}  // namespace

uint64_t boundaryWord(Random& random, unsigned width, const Hints& hints) {
  const uint64_t nudge = random.pick({0, 0, 0, 1, -1});
  uint64_t word = 0;
  switch (random.below(9)) {
    case 0:
    case 1: word = nudge; break;
    case 2:
    case 3: word = ~uint64_t{0} + nudge; break;
    case 4: word = (uint64_t{1} << (width - 1)) + nudge; break;
    case 5: word = (uint64_t{1} << random.below(width)) + nudge; break;
    case 6: word = ~uint64_t{0} << (random.oneIn(2) ? width / 2 : random.below(width)); break;
    case 7: word = hints.constants.empty() ? random.below(70) : random.pick(hints.constants) + nudge; break;
    default: word = random.bits();
  }
  return word & ir::lowMask(width);
}

uint64_t boundaryFloat(Random& random, ir::Type type) {
  const ir::FloatFormat format = ir::FloatFormat::of(type);
  const auto bias = static_cast<uint64_t>(format.bias());
  const uint64_t top = ir::lowMask(format.exponentBits);
  const uint64_t full = ir::lowMask(format.fractionBits);
  const uint64_t exponent = random.pick<uint64_t>(
      {0, 0, 1, 1, bias - 1, bias - 1, bias, top - 1, top, random.below(top), bias - 12 + random.below(24)});
  const uint64_t fraction = random.pick<uint64_t>(
      {0, 0, 0, 1, full, full, (full + 1) / 2, uint64_t{1} << random.below(format.fractionBits), random.bits() & full});
  return (random.oneIn(2) ? format.signBit() : 0) | (exponent << format.fractionBits) | fraction;
}

void fillPattern(std::span<uint8_t> bytes, uint64_t style, uint64_t seed, const Hints& hints) {
  Random styles(style);
  Random random(seed);
  if (!hints.floatTypes.empty() && !styles.oneIn(3)) {
    const ir::Type type = styles.pick(hints.floatTypes);
    fillWords(bytes, ir::FloatFormat::of(type).width(), [&](size_t) { return boundaryFloat(random, type); });
    return;
  }

  const unsigned width = styles.pick({8, 16, 32, 32, 32, 32, 64, 64, 64, 64});
  const uint64_t background = styles.pick({0, -1, -1});
  const uint64_t kind = styles.below(12);
  if (kind < 3) {
    fillWords(bytes, 64, [&](size_t) { return random.bits(); });
  } else if (kind < 7) {
    fillWords(bytes, width, [&](size_t) { return boundaryWord(random, width, hints); });
  } else if (kind < 9) {
    fillWords(bytes, width, [&](size_t) { return random.oneIn(5) ? boundaryWord(random, width, hints) : background; });
  } else if (kind < 11 && !hints.constants.empty()) {
    spellConstants(bytes, std::max(width, 32U), random, hints);
  } else {
    fillWords(bytes, width, [&](size_t) { return random.below(5); });
  }
  if (styles.oneIn(3)) relateLimbs(bytes, width, random);
}

}  // namespace ptxopt::equivalence
