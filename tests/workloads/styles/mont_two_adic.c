// Montgomery multiplication in BLS12-381's scalar field, with the product first and the reduction after it.
#define LIMB 64
#define N 4
#include "montgomery.h"
TABLE u64 P[4] = {0xffffffff00000001, 0x53bda402fffe5bfe, 0x3339d80809a1d805, 0x73eda753299d7d48};
INLINE Fe step(Fe a, Fe b) {
  u64 t[8];
  product(t, a, b);
  return redc(t, P, 0xfffffffeffffffff);
}
ITERATE(Fe, step)
