// A 256 x 256-bit product on 64-bit limbs, each limb product put together from 32-bit halves.
#include "../kernel.h"
NUMBER(Big, u64, 4);
INLINE u64 mul(u64 a, u64 b, u64 *hi) {
  u64 a0 = (u32)a, a1 = a >> 32, b0 = (u32)b, b1 = b >> 32;
  u64 p00 = a0 * b0, p01 = a0 * b1, p10 = a1 * b0, middle = (p00 >> 32) + (u32)p01 + (u32)p10;
  *hi = a1 * b1 + (p01 >> 32) + (p10 >> 32) + (middle >> 32);
  return middle << 32 | (u32)p00;
}
INLINE Big step(Big a, Big b) {
  u64 t[8] = {0};
  EACH(i, 4) {
    u64 carry = 0;
    EACH(j, 4) {
      u64 hi, lo = mul(a.v[j], b.v[i], &hi) + carry;
      hi += lo < carry;
      t[i + j] += lo;
      carry = hi + (t[i + j] < lo);
    }
    t[i + 4] = carry;
  }
  EACH(j, 4) a.v[j] = t[j] ^ t[j + 4];
  return a;
}
ITERATE(Big, step)
