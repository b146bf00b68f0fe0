// Montgomery multiplication by product scanning on six 32-bit words, with a modulus that is read at run time.
#include "../kernel.h"
NUMBER(Operand, u32, 16);  // Six words of value. In y, the modulus starts at word 8 and its inverse is word 14.

typedef struct { u64 low; u32 top; } Column;

INLINE void accumulate(Column *c, u32 a, u32 b) {
  u64 product = (u64)a * b;
  c->low += product;
  if (c->low < product) c->top++;
}
INLINE u32 shift(Column *c) {
  u32 word = (u32)c->low;
  c->low = c->low >> 32 | (u64)c->top << 32;
  c->top = 0;
  return word;
}
INLINE Operand mul(Operand x, Operand y) {
  Column c = {0, 0};
  u32 m[6], t[6], d[6], borrow = 0;
  EACH(k, 12) {
    EACH(i, 6) if (i <= k && k - i < 6) {
      accumulate(&c, x.v[i], y.v[k - i]);
      if (i < k) accumulate(&c, m[i], y.v[8 + k - i]);
    }
    if (k < 6) {
      m[k] = (u32)c.low * y.v[14];
      accumulate(&c, m[k], y.v[8]);
      shift(&c);
    } else {
      t[k - 6] = shift(&c);
    }
  }
  EACH(j, 6) {
    long long difference = (long long)t[j] - y.v[8 + j] - borrow;
    d[j] = (u32)difference;
    borrow = difference < 0;
  }
  EACH(j, 6) x.v[j] = (u32)c.low >= borrow ? d[j] : t[j];
  return x;
}
ITERATE(Operand, mul)
