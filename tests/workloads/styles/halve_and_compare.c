// A step of a binary GCD on 256 bits: compare, subtract the smaller from the larger, and halve.
#include "../limbs.h"
NUMBER(Big, u64, 4);
INLINE Big step(Big a, Big b) {
  int less = 0;
  u64 borrow = 0;
  EACH(j, 4) less = a.v[j] < b.v[j] || (a.v[j] == b.v[j] && less);
  EACH(j, 4) a.v[j] = sbb64_compare(less ? b.v[j] : a.v[j], less ? a.v[j] : b.v[j], &borrow);
  u64 odd = 0 - (a.v[0] & 1), carry = 0;
  EACH(j, 4) a.v[j] = adc64_compare(a.v[j], b.v[j] & odd, &carry);
  EACH(j, 4) a.v[j] = a.v[j] >> 1 | (j < 3 ? a.v[(j + 1) & 3] : carry) << 63;
  return a;
}
ITERATE(Big, step)
