// 256-bit shifts by a run-time count, subtraction where it fits, and a test for zero.
#include "../limbs.h"
NUMBER(Big, u64, 4);
INLINE Big step(Big a, Big b) {
  u32 n = (b.v[0] & 31) + 1;
  Big shifted, rest;
  EACH(j, 4) shifted.v[j] = a.v[j] << n | (j ? a.v[(j - 1) & 3] >> (64 - n) : 0);
  u64 borrow = 0, any = 0;
  EACH(j, 4) rest.v[j] = sbb64_compare(shifted.v[j], b.v[j], &borrow), any |= rest.v[j];
  EACH(j, 4) a.v[j] = borrow || !any ? shifted.v[j] : rest.v[j];
  a.v[0] |= !borrow;
  return a;
}
ITERATE(Big, step)
