// Field operations through pointers, in functions that are not inlined and whose operands may overlap.
#include "../bn254.h"
#ifdef __CUDACC__
#define CALLED static __device__ __noinline__
#else
#define CALLED static __attribute__((noinline))
#endif
CALLED void add_into(u64 *r, const u64 *a, const u64 *b) {
  u64 carry = 0;
  EACH(j, 4) r[j] = adc64_compare(a[j], b[j], &carry);
}
CALLED void multiply_into(Fp *r, const Fp *a, const Fp *b) { *r = fp_mul(*a, *b); }
INLINE Fp step(Fp x, Fp y) {
  multiply_into(&x, &x, &y);
  add_into(x.v, x.v, y.v);
  return x;
}
ITERATE(Fp, step)
