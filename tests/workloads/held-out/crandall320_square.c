// Squaring modulo 2^320 - 197, with the cross products doubled by a shift, and no type wider than a limb but for the
// high half of a product.
#include "../kernel.h"
NUMBER(Fe, u64, 5);

INLINE u64 high(u64 a, u64 b) { return (u64)((u128)a * b >> 64); }
// *r += a + carry, where the carry is 0 or 1.
INLINE u64 add(u64 *r, u64 a, u64 carry) {
  u64 old = *r;
  *r = old + a + carry;
  return carry ? *r <= old : *r < old;
}
INLINE u64 add_product(u64 *r, u64 a, u64 b, u64 carry) {
  u64 low = a * b + carry, top = high(a, b) + (low < carry);
  *r += low;
  return top + (*r < low);
}
INLINE Fe square(Fe x, Fe y) {
  u64 t[10] = {0}, carry;
  EACH(i, 4) {
    carry = 0;
    EACH(j, 5) if (j > i) carry = add_product(&t[i + j], x.v[i], x.v[j], carry);
    t[i + 5] = carry;
  }
  EACH(j, 9) t[9 - j] = t[9 - j] << 1 | t[8 - j] >> 63;
  carry = 0;
  EACH(i, 5) {
    carry = add(&t[2 * i], x.v[i] * x.v[i], carry);
    carry = add(&t[2 * i + 1], high(x.v[i], x.v[i]), carry);
  }
  carry = 0;
  EACH(j, 5) carry = add_product(&t[j], t[j + 5], 197, carry);
  u64 rest = 197 * carry;
  carry = 0;
  EACH(j, 5) carry = add(&t[j], j == 0 ? rest : 0, carry);
  t[0] += 197 & -carry;
  EACH(j, 5) x.v[j] = t[j] ^ y.v[j];
  return x;
}
ITERATE(Fe, square)
