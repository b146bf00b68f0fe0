// A 256 x 256-bit wrapping multiply-add from overflow checks, as Rust's overflowing_add gives them.
#include "../kernel.h"
NUMBER(Big, u64, 4);
#ifdef __CUDACC__
#define OVERFLOWS(a, b, sum) ((*(sum) = (a) + (b)) < (b))
#else
#define OVERFLOWS __builtin_add_overflow
#endif
INLINE Big step(Big a, Big b) {
  Big r = b;
  EACH(i, 4) {
    u64 carry = 0;
    EACH(j, 4) if (i + j < 4) {
      u64 hi = (u64)((u128)a.v[j] * b.v[i] >> 64), lo = a.v[j] * b.v[i], partial;
      u8 first = OVERFLOWS(r.v[(i + j) & 3], lo, &partial), second = OVERFLOWS(partial, carry, &r.v[(i + j) & 3]);
      carry = hi + (u8)(first + second);
    }
  }
  return r;
}
ITERATE(Big, step)
