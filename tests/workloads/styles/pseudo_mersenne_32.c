// Multiplication modulo 2^256 - 38 on 32-bit limbs.
#include "../limbs.h"
NUMBER(Fe, u32, 8);
INLINE Fe step(Fe a, Fe b) {
  u32 t[16] = {0}, carry;
  EACH(i, 8) {
    carry = 0;
    EACH(j, 8) t[i + j] = mac32(t[i + j], a.v[j], b.v[i], &carry);
    t[i + 8] = carry;
  }
  carry = 0;
  EACH(j, 8) t[j] = mac32(t[j], t[j + 8], 38, &carry);
  u64 sum = (u64)carry * 38;
  EACH(j, 8) sum += t[j], a.v[j] = (u32)sum, sum >>= 32;
  a.v[0] += (u32)sum * 38;
  return a;
}
ITERATE(Fe, step)
