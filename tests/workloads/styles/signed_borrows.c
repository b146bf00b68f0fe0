// Modular subtraction and doubling on 32-bit limbs, with signed carries and a mask.
#include "../kernel.h"
NUMBER(Fe, u32, 8);
TABLE u32 P[8] = {0x00000001, 0xffffffff, 0xfffe5bfe, 0x53bda402, 0x09a1d805, 0x3339d808, 0x299d7d48, 0x73eda753};
INLINE Fe step(Fe a, Fe b) {
  long long c = 0;
  EACH(j, 8) c += (long long)a.v[j] - b.v[j], a.v[j] = (u32)c, c >>= 32;
  u32 mask = (u32)c;
  c = 0;
  EACH(j, 8) c += (long long)a.v[j] + (P[j] & mask), a.v[j] = (u32)c, c >>= 32;
  EACH(j, 8) a.v[7 - j] = a.v[7 - j] << 1 | (j < 7 ? a.v[(6 - j) & 7] >> 31 : 0);
  c = 0;
  Fe r;
  EACH(j, 8) c += (long long)a.v[j] - P[j], r.v[j] = (u32)c, c >>= 32;
  EACH(j, 8) a.v[j] = c < 0 ? a.v[j] : r.v[j];
  return a;
}
ITERATE(Fe, step)
