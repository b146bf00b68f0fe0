// Montgomery multiplication in the secp256k1 field, in the primitives that code generators use: whole rows of
// products, carries in bytes, a signed borrow, and a final move under a mask.
#include "../kernel.h"
NUMBER(Fe, u64, 4);
TABLE u64 P[4] = {0xfffffffefffffc2f, ~0ull, ~0ull, ~0ull};
INLINE u64 addcarry(u8 *carry, u64 a, u64 b) {
  u128 x = (*carry + (u128)a) + b;
  *carry = (u8)(x >> 64);
  return (u64)(x & ~0ull);
}
INLINE u64 subborrow(u8 *borrow, u64 a, u64 b) {
  __int128 x = (a - (__int128)*borrow) - b;
  *borrow = (u8)(0 - (signed char)(x >> 64));
  return (u64)(x & ~0ull);
}
INLINE void row(u64 *r, u64 x, const u64 *y) {
  u64 lo[4], hi[4];
  u8 carry = 0;
  EACH(j, 4) lo[j] = (u64)((u128)x * y[j]), hi[j] = (u64)((u128)x * y[j] >> 64);
  r[0] = lo[0];
  EACH(j, 3) r[j + 1] = addcarry(&carry, hi[j], lo[j + 1]);
  r[4] = carry + hi[3];
}
INLINE Fe step(Fe a, Fe b) {
  u64 t[5] = {0}, r[5];
  EACH(i, 4) {
    u8 first = 0, second = 0;
    row(r, a.v[i], b.v);
    EACH(j, 5) t[j] = addcarry(&first, t[j], r[j]);
    row(r, t[0] * 0xd838091dd2253531, P);
    addcarry(&second, t[0], r[0]);
    EACH(j, 4) t[j] = addcarry(&second, t[j + 1], r[j + 1]);
    t[4] = (u64)second + first;
  }
  u8 borrow = 0;
  EACH(j, 4) r[j] = subborrow(&borrow, t[j], P[j]);
  subborrow(&borrow, t[4], 0);
  u64 mask = (u64)(signed char)(0 - !!borrow);
  EACH(j, 4) a.v[j] = (mask & t[j]) | (~mask & r[j]);
  return a;
}
ITERATE(Fe, step)
