// Multiplication modulo the order of the Ed25519 group, by Barrett's method on 32-bit words.
#include "../kernel.h"
NUMBER(Scalar, u32, 8);
TABLE u32 L[9] = {0x5cf5d3ed, 0x5812631a, 0xa2f79cd6, 0x14def9de, 0, 0, 0, 0x10000000, 0};
TABLE u32 MU[9] = {0x0a2c131b, 0xed9ce5a3, 0x086329a7, 0x2106215d, 0xffffffeb, 0xffffffff, 0xffffffff, 0xffffffff, 0xf};

// The low `size` words of a * b, where each has `n`.
#define MULTIPLY(r, size, a, b, n)                      \
  EACH(i, n) {                                          \
    u64 carry = 0;                                      \
    EACH(j, n) if (i + j < size) {                      \
      carry += (u64)(a)[i] * (b)[j] + r[i + j];         \
      r[i + j] = (u32)carry;                            \
      carry >>= 32;                                     \
    }                                                   \
    if (i + n < size) r[i + n] = (u32)carry;            \
  }

INLINE Scalar mul(Scalar x, Scalar y) {
  u32 t[16] = {0}, q[18] = {0}, r[9] = {0}, s[9];
  MULTIPLY(t, 16, x.v, y.v, 8)
  MULTIPLY(q, 18, t + 7, MU, 9)
  MULTIPLY(r, 9, q + 9, L, 9)
  long long chain = 0;
  EACH(j, 9) {
    chain = chain + t[j] - r[j];
    r[j] = (u32)chain;
    chain >>= 32;
  }
  chain = 0;
  EACH(j, 9) {
    chain = chain + r[j] - L[j];
    s[j] = (u32)chain;
    chain >>= 32;
  }
  EACH(j, 8) x.v[j] = (r[j] & (u32)chain) | (s[j] & ~(u32)chain);
  return x;
}
ITERATE(Scalar, mul)
