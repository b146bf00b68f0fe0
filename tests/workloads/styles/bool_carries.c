// Modular addition and subtraction whose carries stay as they are where a limb does not change.
#include "../kernel.h"
NUMBER(Big, u64, 4);
INLINE Big add(Big a, Big b) {
  int carry = 0;
  EACH(j, 4) {
    u64 s = a.v[j] + b.v[j] + carry;
    if (s != a.v[j]) carry = s < a.v[j];
    a.v[j] = s;
  }
  return a;
}
INLINE Big sub(Big a, Big b, int *borrow) {
  *borrow = 0;
  EACH(j, 4) {
    u64 d = a.v[j] - b.v[j] - *borrow;
    if (d != a.v[j]) *borrow = d > a.v[j];
    a.v[j] = d;
  }
  return a;
}
INLINE Big step(Big a, Big b) {
  int borrow;
  Big p = {{0xffffffffffffffff, 0xffffffff, 0, 0xffffffff00000001}}, s = add(a, b), r = sub(s, p, &borrow);
  a = borrow ? s : r;
  a.v[0] ^= a.v[3];
  r = sub(a, b, &borrow);
  return borrow ? add(r, p) : r;
}
ITERATE(Big, step)
