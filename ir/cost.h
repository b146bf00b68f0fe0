// What ptxas makes of integer operations on each architecture. `./dev calibrate` measures the table.
#pragma once

#include <cstdint>

namespace ptxopt::ir {

enum class Primitive : uint8_t {
  Add32,
  Add64,
  AddCarry32,  // One link in a chain.
  AddCarry64,
  StartChain64,
  Compare32,
  Compare64,
  Select32,
  Select64,
  Logic32,
  Shift32,
  MulLo32,
  MulHi32,
  MulWide,
  MadCarryPair,  // madc.lo.cc and madc.hi.cc on the same factors.
  MadCarryHalf,  // Either of them alone.
  MulLo64,
  MulLo64OfWords,  // Both factors were masked or shifted to 32 bits.
  MulHi64,
  SignedMulHi64,
  Min64,
  Count,
};

struct Cost {
  Cost operator+(const Cost& other) const { return {instructions + other.instructions, multiplies + other.multiplies}; }
  Cost operator*(double factor) const { return {instructions * factor, multiplies * factor}; }
  Cost& operator+=(const Cost& other) { return *this = *this + other; }

  double instructions = 0;  // SASS instructions in all pipes.
  double multiplies = 0;    // Those of them that only the multiplier pipe can run.
};

// From the newest measured architecture that is not newer than `arch`, or else from the oldest.
Cost costOf(Primitive primitive, unsigned arch);

}  // namespace ptxopt::ir
