// x^3 + y on eight lanes of the 31-bit field 15 * 2^27 + 1, in Montgomery form.
#include "../kernel.h"
NUMBER(State, u32, 8);
#define P 0x78000001u
INLINE u32 mul(u32 a, u32 b) {
  u64 x = (u64)a * b, u = (u64)((u32)x * 0x88000001u) * P;
  u32 high = (u32)((x - u) >> 32);
  return x < u ? high + P : high;
}
INLINE State step(State s, State c) {
  EACH(j, 8) {
    u32 sum = mul(mul(s.v[j], s.v[j]), s.v[j]) + c.v[j];
    s.v[j] = sum >= P ? sum - P : sum;
  }
  return s;
}
ITERATE(State, step)
