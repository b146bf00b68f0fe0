// Modular addition and subtraction with carries from the top bits of the operands and the result.
#include "../kernel.h"
NUMBER(Fe, u64, 4);
INLINE u64 add(u64 x, u64 y, u64 *carry) {
  u64 s = x + y + *carry;
  *carry = ((x & y) | ((x | y) & ~s)) >> 63;
  return s;
}
INLINE u64 sub(u64 x, u64 y, u64 *borrow) {
  u64 d = x - y - *borrow;
  *borrow = ((~x & y) | (~(x ^ y) & d)) >> 63;
  return d;
}
TABLE u64 P[4] = {0x3c208c16d87cfd47, 0x97816a916871ca8d, 0xb85045b68181585d, 0x30644e72e131a029};
INLINE Fe step(Fe a, Fe b) {
  u64 carry = 0, borrow = 0, less[4];
  EACH(j, 4) a.v[j] = add(a.v[j], b.v[j], &carry);
  EACH(j, 4) less[j] = sub(a.v[j], P[j], &borrow);
  EACH(j, 4) a.v[j] = less[j] ^ ((less[j] ^ a.v[j]) & (0 - borrow));
  carry = borrow = 0;
  EACH(j, 4) a.v[j] = sub(a.v[j], b.v[3 - j], &borrow);
  EACH(j, 4) a.v[j] = add(a.v[j], P[j] & (0 - borrow), &carry);
  return a;
}
ITERATE(Fe, step)
