// (x + y) / 2 and then x - y modulo the P-224 prime, with carries from the operands' top bits and choices by mask.
#include "../kernel.h"
NUMBER(Fe, u32, 7);
TABLE u32 P[7] = {1, 0, 0, 0xffffffff, 0xffffffff, 0xffffffff, 0xffffffff};

INLINE u32 add(u32 a, u32 b, u32 *carry) {
  u32 s = a + b + *carry;
  *carry = ((a & b) | ((a | b) & ~s)) >> 31;
  return s;
}
INLINE u32 sub(u32 a, u32 b, u32 *borrow) {
  u32 d = a - b - *borrow;
  *borrow = ((~a & b) | (~(a ^ b) & d)) >> 31;
  return d;
}
INLINE Fe step(Fe x, Fe y) {
  u32 carry = 0, borrow = 0, d[7];
  EACH(j, 7) x.v[j] = add(x.v[j], y.v[j], &carry);
  EACH(j, 7) d[j] = sub(x.v[j], P[j], &borrow);
  sub(carry, 0, &borrow);
  EACH(j, 7) x.v[j] = d[j] ^ ((d[j] ^ x.v[j]) & -borrow);

  u32 odd = -(x.v[0] & 1);
  carry = 0;
  EACH(j, 7) d[j] = add(x.v[j], P[j] & odd, &carry);
  EACH(j, 7) x.v[j] = d[j] >> 1 | (j < 6 ? d[(j + 1) % 7] : carry) << 31;

  carry = borrow = 0;
  EACH(j, 7) x.v[j] = sub(x.v[j], y.v[j], &borrow);
  EACH(j, 7) x.v[j] = add(x.v[j], P[j] & -borrow, &carry);
  return x;
}
ITERATE(Fe, step)
