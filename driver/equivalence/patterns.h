// Data on which wrong arithmetic shows: long carries, equal limbs, and the floats at every edge.
#pragma once

#include <span>
#include <vector>

#include "driver/equivalence/random.h"
#include "ir/type.h"

namespace ptxopt::equivalence {

// What some code suggests about the data that it will find interesting.
struct Hints {
  std::vector<uint64_t> constants;  // In source order, so that the limbs of a modulus are neighbours.
  std::vector<ir::Type> floatTypes;
  bool loadsPointers = false;
};

// A word at an edge of its range, or next to one of the constants.
uint64_t boundaryWord(Random& random, unsigned width, const Hints& hints);
uint64_t boundaryFloat(Random& random, ir::Type type);

// `style` picks a kind of data, and `seed` the data itself.
void fillPattern(std::span<uint8_t> bytes, uint64_t style, uint64_t seed, const Hints& hints);

}  // namespace ptxopt::equivalence
