// Signed 128-bit fixed-point arithmetic on a pair of words, with no wider type: a step of z * z + c.
#include "../kernel.h"
typedef struct { u64 lo, hi; } Pair;
NUMBER(Point, Pair, 2);
INLINE Pair add(Pair a, Pair b) { Pair r = {a.lo + b.lo, a.hi + b.hi}; if (r.lo < a.lo) r.hi++; return r; }
INLINE Pair neg(Pair a) { Pair r = {0 - a.lo, ~a.hi + (a.lo == 0)}; return r; }
INLINE Pair wide(u64 a, u64 b) {
  u64 a0 = (u32)a, a1 = a >> 32, b0 = (u32)b, b1 = b >> 32, low = a0 * b0, cross = a0 * b1, middle = cross + a1 * b0;
  Pair r = {low + (middle << 32), a1 * b1 + (middle >> 32)};
  if (middle < cross) r.hi += 1ull << 32;
  r.hi += r.lo < low;
  return r;
}
INLINE Pair mul(Pair a, Pair b) {
  int negative = (long long)(a.hi ^ b.hi) < 0;
  if ((long long)a.hi < 0) a = neg(a);
  if ((long long)b.hi < 0) b = neg(b);
  Pair x = {wide(a.hi, b.lo).hi, 0}, y = {wide(a.lo, b.hi).hi, 0}, r = add(add(wide(a.hi, b.hi), x), y);
  return negative ? neg(r) : r;
}
INLINE Point step(Point z, Point c) {
  Pair xy = mul(z.v[0], z.v[1]);
  z.v[0] = add(add(mul(z.v[0], z.v[0]), neg(mul(z.v[1], z.v[1]))), c.v[0]);
  z.v[1] = add(add(xy, xy), c.v[1]);
  return z;
}
ITERATE(Point, step)
