// Divides 256 bits by one word, with a precomputed reciprocal and two corrections for each limb.
#include "../kernel.h"
NUMBER(Big, u64, 4);
INLINE Big step(Big a, Big by) {
  u64 d = by.v[0] | 1ull << 63, rest = by.v[2];
  EACH(j, 4) {
    u64 limb = a.v[3 - j];
    u128 q = (u128)by.v[1] * rest + ((u128)rest << 64 | limb);
    u64 digit = (u64)(q >> 64) + 1;
    rest = limb - digit * d;
    if (rest > (u64)q) digit--, rest += d;
    if (rest >= d) digit++, rest -= d;
    a.v[3 - j] = digit;
  }
  return a;
}
ITERATE(Big, step)
