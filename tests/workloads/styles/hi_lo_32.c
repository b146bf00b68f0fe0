// A 256-bit product on 32-bit limbs with no wider sums: low and high halves apart, and carries from compares.
#include "../kernel.h"
NUMBER(Big, u32, 8);
INLINE Big step(Big a, Big b) {
  u32 t[16] = {0};
  EACH(i, 8) {
    u32 carry = 0;
    EACH(j, 8) {
      u32 old = t[i + j], low = a.v[j] * b.v[i] + old, high = (u32)((u64)a.v[j] * b.v[i] >> 32);
      high += low < old, low += carry, high += low < carry;
      t[i + j] = low, carry = high;
    }
    t[i + 8] = carry;
  }
  EACH(j, 8) a.v[j] = t[j] ^ t[j + 8];
  return a;
}
ITERATE(Big, step)
