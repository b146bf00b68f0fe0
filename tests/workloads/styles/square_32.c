// A 256-bit square on 32-bit limbs that doubles each cross product and keeps its top bit.
#include "../kernel.h"
NUMBER(Big, u32, 8);
INLINE Big step(Big a, Big b) {
  u32 t[16], over = 0;
  u64 sum = 0;
  EACH(k, 15) {
    EACH(i, 8) if (k - i >= i && k - i < 8) {
      u64 p = (u64)a.v[i] * a.v[(k - i) & 7];
      if (i < k - i) over += p >> 63, p *= 2;
      sum += p, over += sum < p;
    }
    t[k] = (u32)sum, sum = sum >> 32 | (u64)over << 32, over = 0;
  }
  t[15] = (u32)sum;
  EACH(j, 8) a.v[j] = t[j] ^ t[j + 8] ^ b.v[j];
  return a;
}
ITERATE(Big, step)
