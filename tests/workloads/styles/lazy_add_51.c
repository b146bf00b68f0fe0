// Subtraction, a small multiple and a full reduction modulo 2^255 - 19 on 51-bit limbs.
#include "../kernel.h"
NUMBER(Fe, u64, 6);
INLINE Fe step(Fe a, Fe b) {
  const u64 mask = (1ull << 51) - 1;
  u128 t = 0;
  EACH(j, 5) t += (u128)(a.v[j] + (j ? 2 * mask : 2 * mask - 36) - b.v[j]) * 121666, a.v[j] = (u64)t & mask, t >>= 51;
  a.v[0] += (u64)t * 19;
  u64 q = 19;
  EACH(j, 5) q = (a.v[j] + q) >> 51;
  q *= 19;
  EACH(j, 5) q += a.v[j], a.v[j] = q & mask, q >>= 51;
  return a;
}
ITERATE(Fe, step)
