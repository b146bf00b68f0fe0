// Montgomery multiplication modulo 2^128 - 45 * 2^40 + 1, in the straight-line style of verified code generators:
// all of a row's products first, then one addition chain at a time, with carries held in bytes.
#include "../kernel.h"
NUMBER(Fe, u32, 4);
TABLE u32 P[4] = {1, 0xffffd300, 0xffffffff, 0xffffffff};

INLINE void mulx(u32 *low, u32 *high, u32 a, u32 b) {
  u64 x = (u64)a * b;
  *low = (u32)(x & 0xffffffff);
  *high = (u32)(x >> 32);
}
INLINE void addcarryx(u32 *sum, u8 *out, u8 in, u32 a, u32 b) {
  u64 x = (in + (u64)a) + b;
  *sum = (u32)(x & 0xffffffff);
  *out = (u8)(x >> 32);
}
INLINE void subborrowx(u32 *difference, u8 *out, u8 in, u32 a, u32 b) {
  long long x = (a - (long long)in) - b;
  *difference = (u32)(x & 0xffffffff);
  *out = (u8)(0 - (signed char)(x >> 32));
}
// t[0..4] += s * a. Returns the carry.
INLINE u8 add_row(u32 *t, u32 s, u32 a0, u32 a1, u32 a2, u32 a3) {
  u32 low[4], high[4], row[5];
  mulx(&low[3], &high[3], s, a3);
  mulx(&low[2], &high[2], s, a2);
  mulx(&low[1], &high[1], s, a1);
  mulx(&row[0], &high[0], s, a0);
  u8 carry = 0;
  EACH(j, 3) addcarryx(&row[j + 1], &carry, carry, high[j], low[j + 1]);
  row[4] = carry + high[3];
  carry = 0;
  EACH(j, 5) addcarryx(&t[j], &carry, carry, t[j], row[j]);
  return carry;
}
INLINE Fe mul(Fe x, Fe y) {
  u32 t[5] = {0}, d[5];
  EACH(i, 4) {
    u8 first = add_row(t, x.v[i], y.v[0], y.v[1], y.v[2], y.v[3]);
    u8 second = add_row(t, t[0] * 0xffffffff, P[0], P[1], P[2], P[3]);
    EACH(j, 4) t[j] = t[j + 1];
    t[4] = (u32)first + second;
  }
  u8 borrow = 0;
  EACH(j, 5) subborrowx(&d[j], &borrow, borrow, t[j], j < 4 ? P[j % 4] : 0);
  u32 mask = (u32)(signed char)(0 - !!borrow);
  EACH(j, 4) x.v[j] = (mask & t[j]) | (~mask & d[j]);
  return x;
}
ITERATE(Fe, mul)
