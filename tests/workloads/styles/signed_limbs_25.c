// Multiplication modulo 2^255 - 19 on ten signed limbs of 26 and 25 bits, with rounded carries.
#include "../kernel.h"
NUMBER(Fe, int, 12);
INLINE Fe step(Fe a, Fe b) {
  long long h[10] = {0};
  EACH(i, 10) EACH(j, 10) {
    int x = i & j & 1 ? (int)(2u * a.v[i]) : a.v[i], y = i + j < 10 ? b.v[j] : (int)(19u * b.v[j]);
    h[(i + j) % 10] = (long long)((u64)h[(i + j) % 10] + (u64)((long long)x * y));
  }
  EACH(j, 11) {
    int k = j % 10, bits = k & 1 ? 25 : 26;
    long long carry = (long long)((u64)h[k] + (1u << (bits - 1))) >> bits;
    h[(k + 1) % 10] = (long long)((u64)h[(k + 1) % 10] + (u64)carry * (k == 9 ? 19 : 1));
    h[k] = (long long)((u64)h[k] - ((u64)carry << bits));
  }
  EACH(j, 10) a.v[j] = (int)h[j];
  return a;
}
ITERATE(Fe, step)
