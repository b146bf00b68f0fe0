// Reduces a product modulo secp256k1's group order by two folds, and tests for overflow without branches.
#include "../limbs.h"
NUMBER(Fe, u64, 4);
TABLE u64 ORDER[4] = {0xbfd25e8cd0364141, 0xbaaedce6af48a03b, 0xfffffffffffffffe, ~0ull};
TABLE u64 C[3] = {0x402da1732fc9bebf, 0x4551231950b75fc4, 1};
typedef struct { u64 c0, c1, c2; } Sum;
INLINE void muladd(Sum *s, u64 a, u64 b) {
  u128 t = (u128)a * b;
  u64 th = t >> 64, tl = t;
  s->c0 += tl, th += s->c0 < tl, s->c1 += th, s->c2 += s->c1 < th;
}
INLINE void sumadd(Sum *s, u64 a) { s->c0 += a; u32 over = s->c0 < a; s->c1 += over, s->c2 += s->c1 < over; }
INLINE u64 extract(Sum *s) { u64 r = s->c0; s->c0 = s->c1, s->c1 = s->c2, s->c2 = 0; return r; }
#define FOLD(to, from, high, size) { Sum s = {0}; EACH(k, size) { if (k < 4) sumadd(&s, from[k]); \
  EACH(i, high) if (k - i >= 0 && k - i < 3) muladd(&s, from[4 + i], C[(k - i + 3) % 3]); to[k] = extract(&s); } }
INLINE Fe step(Fe a, Fe b) {
  u64 l[8], m[7], p[5], r[5], carry = 0;
  Sum s = {0};
  EACH(k, 8) {
    EACH(i, 4) if (k - i >= 0 && k - i < 4) muladd(&s, a.v[i], b.v[(k - i) & 3]);
    l[k] = extract(&s);
  }
  FOLD(m, l, 4, 7) FOLD(p, m, 3, 5) FOLD(r, p, 1, 5)
  int yes = 0, no = r[3] < ORDER[3];
  no |= r[2] < ORDER[2], yes |= (r[2] > ORDER[2]) & ~no;
  no |= r[1] < ORDER[1], yes |= (r[1] > ORDER[1]) & ~no;
  yes |= (r[0] >= ORDER[0]) & ~no;
  u64 overflow = (u32)(r[4] + yes);
  EACH(j, 4) a.v[j] = adc64(r[j], j < 3 ? overflow * C[j % 3] : 0, &carry);
  return a;
}
ITERATE(Fe, step)
