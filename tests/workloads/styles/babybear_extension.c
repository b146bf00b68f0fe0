// A product in a quartic extension of the field 15 * 2^27 + 1, with additive Montgomery reduction.
#include "../kernel.h"
NUMBER(Fe, u32, 4);
#define P 0x78000001u
INLINE u32 add(u32 a, u32 b) { u32 s = a + b; return s >= P ? s - P : s; }
INLINE u32 mul(u32 a, u32 b) {
  u64 x = (u64)a * b;
  x += (u64)(0x88000001u * (0 - (u32)x)) * P;
  u32 r = x >> 32;
  return r >= P ? r - P : r;
}
INLINE Fe step(Fe a, Fe b) {
  Fe r;
  EACH(k, 4) {
    u32 low = 0, high = 0;
    EACH(i, 4) if (i <= k) low = add(low, mul(a.v[i], b.v[(k - i) & 3])); else high = add(high, mul(a.v[i], b.v[(k - i) & 3]));
    r.v[k] = add(low, mul(high, 0x37ffffe9));
  }
  return r;
}
ITERATE(Fe, step)
