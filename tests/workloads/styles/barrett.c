// Barrett multiplication modulo the order of Curve25519's group, with a truncated quotient estimate.
#include "../limbs.h"
NUMBER(Scalar, u64, 4);
TABLE u64 L[5] = {0x5812631a5cf5d3ed, 0x14def9dea2f79cd6, 0, 0x1000000000000000, 0};
TABLE u64 MU[5] = {0xed9ce5a30a2c131b, 0x2106215d086329a7, 0xffffffffffffffeb, 0xffffffffffffffff, 0xf};
INLINE Scalar step(Scalar a, Scalar b) {
  u64 t[8] = {0}, q[10] = {0}, ql[5] = {0}, r[5], carry, borrow = 0;
  EACH(i, 4) {
    carry = 0;
    EACH(j, 4) t[i + j] = mac64(t[i + j], a.v[j], b.v[i], &carry);
    t[i + 4] = carry;
  }
  EACH(i, 5) {
    carry = 0;
    EACH(j, 5) if (i + j >= 3) q[i + j] = mac64(q[i + j], t[3 + i], MU[j], &carry);
    q[i + 5] = carry;
  }
  EACH(i, 5) {
    carry = 0;
    EACH(j, 5) if (i + j < 5) ql[(i + j) % 5] = mac64(ql[(i + j) % 5], q[5 + i], L[j], &carry);
  }
  EACH(j, 5) t[j] = sbb64(t[j], ql[j], &borrow);
  borrow = 0;
  EACH(j, 5) r[j] = sbb64(t[j], L[j], &borrow);
  EACH(j, 4) a.v[j] = borrow ? t[j] : r[j];
  return a;
}
ITERATE(Scalar, step)
