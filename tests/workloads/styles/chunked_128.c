// A dot product of 64-bit numbers summed in 192 bits, then reduced modulo 2^64 - 59 by folding.
#include "../kernel.h"
NUMBER(State, u64, 8);
INLINE State step(State s, State c) {
  u128 sum = 0;
  u64 top = 0;
  EACH(j, 8) {
    u128 term = (u128)s.v[j] * c.v[j];
    sum += term, top += sum < term;
  }
  u128 folded = (u128)(u64)(sum >> 64) * 59 + (u64)sum + (u128)top * (59 * 59);
  folded = (u128)(u64)(folded >> 64) * 59 + (u64)folded;
  u64 r = (u64)folded + (u64)(folded >> 64) * 59;
  EACH(j, 8) s.v[j] ^= r >= 0 - 59ull ? r + 59 : r;
  return s;
}
ITERATE(State, step)
