// Multiplication modulo 2^521 - 1 on 32-bit limbs: the upper bits are shifted down and added.
#include "../limbs.h"
NUMBER(Fe, u32, 20);
INLINE Fe step(Fe a, Fe b) {
  u32 t[34] = {0};
  EACH(i, 17) {
    u32 carry = 0;
    EACH(j, 17) t[i + j] = mac32(t[i + j], a.v[j], b.v[i], &carry);
    t[i + 17] = carry;
  }
  u64 sum = 0;
  EACH(j, 17) sum += (u64)(j < 16 ? t[j] : t[j] & 511) + (t[j + 16] >> 9 | t[j + 17] << 23), a.v[j] = (u32)sum, sum >>= 32;
  sum = a.v[16] >> 9, a.v[16] &= 511;
  EACH(j, 17) sum += a.v[j], a.v[j] = (u32)sum, sum >>= 32;
  return a;
}
ITERATE(Fe, step)
