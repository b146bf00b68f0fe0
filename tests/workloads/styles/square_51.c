// Squaring modulo 2^255 - 19 on five 51-bit limbs, with doubled factors and a serial carry.
#include "../kernel.h"
NUMBER(Fe, u64, 6);
INLINE Fe step(Fe a, Fe unused) {
  const u64 mask = (1ull << 51) - 1;
  u64 r0 = a.v[0], r1 = a.v[1], r2 = a.v[2], r3 = a.v[3], r4 = a.v[4];
  u64 d0 = r0 * 2, d1 = r1 * 2, d2 = r2 * 38, d419 = r4 * 19, d4 = d419 * 2;
  u128 t[5] = {(u128)r0 * r0 + (u128)d4 * r1 + (u128)d2 * r3, (u128)d0 * r1 + (u128)d4 * r2 + (u128)r3 * (r3 * 19),
               (u128)d0 * r2 + (u128)r1 * r1 + (u128)d4 * r3, (u128)d0 * r3 + (u128)d1 * r2 + (u128)r4 * d419,
               (u128)d0 * r4 + (u128)d1 * r3 + (u128)r2 * r2};
  u64 carry = 0;
  EACH(j, 5) t[j] += carry, a.v[j] = (u64)t[j] & mask, carry = (u64)(t[j] >> 51);
  a.v[0] += carry * 19, a.v[1] += a.v[0] >> 51, a.v[0] &= mask;
  return a;
}
ITERATE(Fe, step)
