// Multiplication modulo 2^448 - 2^224 - 1 on eight 56-bit limbs, with one level of Karatsuba.
#include "../kernel.h"
NUMBER(Fe, u64, 8);
INLINE Fe step(Fe a, Fe b) {
  const u64 mask = (1ull << 56) - 1;
  u64 aa[4], bb[4], bbb[4];
  u128 low = 0, high = 0;
  Fe c;
  EACH(i, 4) aa[i] = a.v[i] + a.v[i + 4], bb[i] = b.v[i] + b.v[i + 4], bbb[i] = bb[i] + b.v[i + 4];
  EACH(i, 4) {
    u128 both = 0;
    EACH(j, 4) {
      int k = (i - j) & 3;
      both += (u128)a.v[j] * b.v[j <= i ? k : k + 4];
      high += (u128)aa[j] * (j <= i ? bb[k] : bbb[k]);
      low += (u128)a.v[j + 4] * (j <= i ? b.v[k + 4] : bb[k]);
    }
    high -= both, low += both;
    c.v[i] = (u64)low & mask, c.v[i + 4] = (u64)high & mask, low >>= 56, high >>= 56;
  }
  low += high + c.v[4], high += c.v[0];
  c.v[4] = (u64)low & mask, c.v[0] = (u64)high & mask;
  c.v[5] += (u64)(low >> 56), c.v[1] += (u64)(high >> 56);
  return c;
}
ITERATE(Fe, step)
