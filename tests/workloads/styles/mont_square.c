// Squaring in BN254: the cross products once, doubled by a shift, then the diagonal and the reduction.
#define LIMB 64
#define N 4
#include "montgomery.h"
TABLE u64 P[4] = {0x3c208c16d87cfd47, 0x97816a916871ca8d, 0xb85045b68181585d, 0x30644e72e131a029};
INLINE Fe step(Fe a, Fe unused) {
  u64 t[8] = {0}, carry;
  EACH(i, 3) {
    carry = 0;
    EACH(j, 4) if (j > i) t[i + j] = mac(t[i + j], a.v[i], a.v[j], &carry);
    t[i + 4] = carry;
  }
  EACH(j, 7) t[7 - j] = t[7 - j] << 1 | t[6 - j] >> 63;
  carry = 0;
  EACH(i, 4) t[2 * i] = mac(t[2 * i], a.v[i], a.v[i], &carry), t[2 * i + 1] = adc64(t[2 * i + 1], 0, &carry);
  return redc(t, P, 0x87d20782e4866389);
}
ITERATE(Fe, step)
