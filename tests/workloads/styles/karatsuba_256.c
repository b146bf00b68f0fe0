// A 256 x 256-bit product from three of half the length, folded by xor.
#include "../limbs.h"
NUMBER(Big, u64, 4);
INLINE void half(u64 *t, const u64 *a, const u64 *b) {
  t[0] = t[1] = 0;
  EACH(i, 2) {
    u64 carry = 0;
    EACH(j, 2) t[i + j] = mac64(t[i + j], a[j], b[i], &carry);
    t[i + 2] = carry;
  }
}
INLINE Big step(Big a, Big b) {
  u64 t[8], sa[2], sb[2], mid[5], ca = 0, cb = 0, c = 0;
  half(t, a.v, b.v), half(t + 4, a.v + 2, b.v + 2);
  EACH(j, 2) sa[j] = adc64(a.v[j], a.v[j + 2], &ca), sb[j] = adc64(b.v[j], b.v[j + 2], &cb);
  half(mid, sa, sb);
  EACH(j, 2) mid[j + 2] = adc64(mid[j + 2], sb[j] & (0 - ca), &c);
  mid[4] = (ca & cb) + c, c = 0;
  EACH(j, 2) mid[j + 2] = adc64(mid[j + 2], sa[j] & (0 - cb), &c);
  mid[4] += c;
  EACH(k, 2) {
    c = 0;
    EACH(j, 4) mid[j] = sbb64(mid[j], t[4 * k + j], &c);
    mid[4] -= c;
  }
  c = 0;
  EACH(j, 6) t[j + 2] = adc64(t[j + 2], j < 5 ? mid[j % 5] : 0, &c);
  EACH(j, 4) a.v[j] = t[j] ^ t[j + 4];
  return a;
}
ITERATE(Big, step)
