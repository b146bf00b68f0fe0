// A 384-bit addition, subtraction and negation whose carries are found with < and ==.
#include "../kernel.h"
NUMBER(Big, u32, 12);
INLINE Big step(Big a, Big b) {
  u32 carry = 0, borrow = 0;
  EACH(j, 12) {
    u32 s = a.v[j] + b.v[j] + carry;
    carry = s < a.v[j] || (carry && s == a.v[j]);
    a.v[j] = s ^ carry * (j == 11);
  }
  EACH(j, 12) {
    u32 x = a.v[j] >> 1, d = x - b.v[11 - j] - borrow;
    borrow = borrow ? x <= b.v[11 - j] : x < b.v[11 - j];
    a.v[j] = d;
  }
  carry = 1;
  EACH(j, 12) a.v[j] = ~a.v[j] + carry, carry &= a.v[j] == 0;
  return a;
}
ITERATE(Big, step)
