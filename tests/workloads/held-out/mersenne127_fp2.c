// A product in the quadratic extension of the field modulo 2^127 - 1, by Karatsuba, on 128-bit integers.
#include "../kernel.h"
NUMBER(Fp2, u64, 4);
#define P (((u128)1 << 127) - 1)

INLINE u128 fold(u128 a) { return (a & P) + (a >> 127); }
INLINE u128 add(u128 a, u128 b) { return fold(a + b); }
INLINE u128 sub(u128 a, u128 b) {
  u128 d = a - b;
  return (d & P) - (d >> 127);
}
INLINE u128 mul(u128 a, u128 b) {
  u64 a0 = (u64)a, a1 = (u64)(a >> 64), b0 = (u64)b, b1 = (u64)(b >> 64);
  u128 low = (u128)a0 * b0, middle = (u128)a0 * b1 + (u128)a1 * b0 + (u64)(low >> 64);
  u128 high = (u128)a1 * b1 + (u64)(middle >> 64);
  low = middle << 64 | (u64)low;
  return add(low & P, high << 1 | low >> 127);
}
INLINE u128 part(Fp2 x, int i) { return ((u128)x.v[2 * i + 1] << 64 | x.v[2 * i]) & P; }
INLINE Fp2 step(Fp2 x, Fp2 y) {
  u128 rr = mul(part(x, 0), part(y, 0)), ii = mul(part(x, 1), part(y, 1));
  u128 cross = mul(add(part(x, 0), part(x, 1)), add(part(y, 0), part(y, 1)));
  u128 real = sub(rr, ii), imaginary = sub(sub(cross, rr), ii);
  Fp2 r = {{(u64)real, (u64)(real >> 64), (u64)imaginary, (u64)(imaginary >> 64)}};
  return r;
}
ITERATE(Fp2, step)
