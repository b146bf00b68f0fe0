// Montgomery multiplication in the Pallas base field, whose modulus has a zero word and a power of two:
// the whole product first, and then the reduction.
#include "../kernel.h"
NUMBER(Fp, u64, 4);
TABLE u64 P[4] = {0x992d30ed00000001, 0x224698fc094cf91b, 0, 0x4000000000000000};
#define MINUS_P_INVERSE 0x992d30ecffffffffull

INLINE Fp mul(Fp a, Fp b) {
  u64 t[8] = {0};
  EACH(i, 4) {
    u128 row = 0;
    EACH(j, 4) {
      row = (row >> 64) + t[i + j] + (u128)a.v[i] * b.v[j];
      t[i + j] = (u64)row;
    }
    t[i + 4] = (u64)(row >> 64);
  }
  u64 spill = 0;
  EACH(i, 4) {
    u64 m = t[i] * MINUS_P_INVERSE;
    u128 row = 0;
    EACH(j, 4) {
      row = (row >> 64) + t[i + j] + (u128)m * P[j];
      t[i + j] = (u64)row;
    }
    row = (row >> 64) + t[i + 4] + spill;
    t[i + 4] = (u64)row;
    spill = (u64)(row >> 64);
  }
  u64 borrow = 0;
  EACH(j, 4) {
    u128 d = (u128)t[j + 4] - P[j] - (borrow >> 63);
    a.v[j] = (u64)d;
    borrow = (u64)(d >> 64);
  }
  u128 sum = 0;
  EACH(j, 4) {
    sum = (sum >> 64) + a.v[j] + (P[j] & borrow);
    a.v[j] = (u64)sum;
  }
  return a;
}
ITERATE(Fp, mul)
