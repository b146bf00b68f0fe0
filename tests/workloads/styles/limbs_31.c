// Montgomery multiplication on nine 31-bit limbs, with a modulus that is known at run time.
#include "../kernel.h"
NUMBER(Fe, u32, 20);
INLINE Fe step(Fe a, Fe b) {
  u32 d[9] = {0}, top = 0;
  EACH(i, 9) {
    u32 f = (d[0] + a.v[i] * b.v[0]) * b.v[18] & 0x7fffffff;
    u64 carry = 0;
    EACH(j, 9) {
      u64 z = d[j] + (u64)a.v[i] * b.v[j] + (u64)f * b.v[9 + j] + carry;
      carry = z >> 31;
      if (j) d[j - 1] = (u32)z & 0x7fffffff;
    }
    carry += top, d[8] = (u32)carry & 0x7fffffff, top = (u32)(carry >> 31);
  }
  EACH(j, 9) a.v[j] = d[j];
  return a;
}
ITERATE(Fe, step)
