// Montgomery multiplication in its usual orders, for any limb type and count. Define LIMB (32 or 64) and N first.
#pragma once
#include "../limbs.h"

#if LIMB == 64
typedef u64 Limb;
typedef u128 Wide;
#else
typedef u32 Limb;
typedef u64 Wide;
#endif
NUMBER(Fe, Limb, N);

INLINE Limb mac(Limb a, Limb b, Limb c, Limb *carry) {
  Wide t = (Wide)b * c + a + *carry;
  *carry = (Limb)(t >> LIMB);
  return (Limb)t;
}
INLINE Limb sbb(Limb a, Limb b, Limb *borrow) {
  Wide t = (Wide)a - b - *borrow;
  *borrow = (Limb)(t >> LIMB) & 1;
  return (Limb)t;
}
INLINE Fe reduce_once(const Limb *t, Limb top, const Limb *p) {
  Fe r;
  Limb borrow = 0;
  EACH(j, N) r.v[j] = sbb(t[j], p[j], &borrow);
  sbb(top, 0, &borrow);
  EACH(j, N) r.v[j] = borrow ? t[j] : r.v[j];
  return r;
}
// Reduces a double-length product.
INLINE Fe redc(Limb *t, const Limb *p, Limb inverse) {
  Limb top = 0;
  EACH(i, N) {
    Limb m = t[i] * inverse, carry = 0;
    EACH(j, N) t[i + j] = mac(t[i + j], m, p[j], &carry);
    Wide sum = (Wide)t[i + N] + carry + top;
    t[i + N] = (Limb)sum, top = (Limb)(sum >> LIMB);
  }
  return reduce_once(t + N, top, p);
}
INLINE void product(Limb *t, Fe a, Fe b) {
  EACH(j, N) t[j] = 0;
  EACH(i, N) {
    Limb carry = 0;
    EACH(j, N) t[i + j] = mac(t[i + j], a.v[j], b.v[i], &carry);
    t[i + N] = carry;
  }
}
// Coarsely integrated operand scanning.
INLINE Fe cios(Fe a, Fe b, const Limb *p, Limb inverse) {
  Limb t[N + 2] = {0};
  EACH(i, N) {
    Limb carry = 0;
    EACH(j, N) t[j] = mac(t[j], a.v[j], b.v[i], &carry);
    t[N] = mac(t[N], 0, 0, &carry), t[N + 1] = carry;
    Limb m = t[0] * inverse;
    carry = 0;
    mac(t[0], m, p[0], &carry);
    EACH(j, N - 1) t[j] = mac(t[j + 1], m, p[j + 1], &carry);
    t[N - 1] = mac(t[N], 0, 0, &carry), t[N] = t[N + 1] + carry;
  }
  return reduce_once(t, t[N], p);
}
// Finely integrated product scanning, with a three-limb accumulator.
INLINE Fe fips(Fe a, Fe b, const Limb *p, Limb inverse) {
  Limb m[N], t[N], over = 0;
  Wide sum = 0;
#define ACCUMULATE(x, y) { Wide term = (Wide)(x) * (y); sum += term; over += sum < term; }
  EACH(k, 2 * N) {
    EACH(i, N) if (k - i >= 0 && k - i < N) {
      ACCUMULATE(a.v[i], b.v[(k - i + N) % N]);
      if (i < k) ACCUMULATE(m[i], p[(k - i + N) % N]);
    }
    if (k < N) {
      m[k % N] = (Limb)sum * inverse;
      ACCUMULATE(m[k % N], p[0]);
    } else {
      t[k % N] = (Limb)sum;
    }
    sum = sum >> LIMB | (Wide)over << LIMB, over = 0;
  }
  return reduce_once(t, (Limb)sum, p);
}
