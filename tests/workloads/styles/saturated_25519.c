// Multiplication modulo 2^255 - 19 on four full limbs: the high half times 38, then the top bits times 19.
#include "../limbs.h"
NUMBER(Fe, u64, 4);
INLINE Fe step(Fe a, Fe b) {
  u64 t[8] = {0}, carry;
  EACH(i, 4) {
    carry = 0;
    EACH(j, 4) t[i + j] = mac64_compare(t[i + j], a.v[j], b.v[i], &carry);
    t[i + 4] = carry;
  }
  carry = 0;
  EACH(j, 4) t[j] = mac64_compare(t[j], t[j + 4], 38, &carry);
  carry = (carry << 1 | t[3] >> 63) * 19, t[3] &= ~0ull >> 1;
  EACH(j, 4) a.v[j] = t[j] + carry, carry = a.v[j] < carry;
  return a;
}
ITERATE(Fe, step)
