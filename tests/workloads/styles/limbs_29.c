// Montgomery multiplication in BN254 on nine 29-bit limbs.
#include "../kernel.h"
NUMBER(Fe, u32, 12);
TABLE u32 P[9] = {0x187cfd47, 0x10460b6, 0x1c72a34f, 0x2d522d0, 0x1585d978, 0x2db40c0, 0xa6e141, 0xe5c2634, 0x30644e};
INLINE Fe step(Fe a, Fe b) {
  u64 t[18] = {0};
  EACH(i, 9) {
    EACH(j, 9) t[i + j] += (u64)a.v[j] * b.v[i];
    u32 m = (u32)t[i] * 0x4866389 & 0x1fffffff;
    EACH(j, 9) t[i + j] += (u64)m * P[j];
    t[i + 1] += t[i] >> 29;
  }
  EACH(j, 8) t[j + 10] += t[j + 9] >> 29;
  EACH(j, 9) a.v[j] = (u32)t[j + 9] & 0x1fffffff;
  return a;
}
ITERATE(Fe, step)
