// A product in a quartic extension of the field 2^31 - 1, whose sums are reduced by folding.
#include "../kernel.h"
NUMBER(Fe, u32, 4);
#define P 0x7fffffffu
INLINE u32 fold(u64 x) { return (u32)((((((x >> 31) + x + 1) >> 31) + x)) & P); }
INLINE u32 add(u32 a, u32 b) { u32 s = a + b; return s < s - P ? s : s - P; }
INLINE Fe step(Fe a, Fe b) {
  Fe r = {{0}};
  EACH(i, 4) EACH(j, 4) r.v[(i + j) & 3] = add(r.v[(i + j) & 3], fold((u64)a.v[i] * b.v[j]));
  return r;
}
ITERATE(Fe, step)
