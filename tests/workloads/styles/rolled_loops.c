// A 512-bit multiply-accumulate through memory, in a loop that is not unrolled: the carry crosses its trips.
#include "../limbs.h"
ENTRY k(GLOBAL u8 *out, GLOBAL const u8 *in, u32 rounds) {
  GLOBAL const u64 *x = (GLOBAL const u64 *)(in + (u64)THREAD * 256);
  GLOBAL u64 *r = (GLOBAL u64 *)(out + (u64)THREAD * 256);
  u64 carry = 0, over = 0;
  _Pragma("unroll 1") for (u32 i = 0; i < 2 + (rounds & 2); i++) {
    EACH(j, 2) r[2 * i + j] = mac64_compare(x[8 + 2 * i + j], x[2 * i + j], x[16], &carry);
    EACH(j, 2) r[8 + 2 * i + j] = adc64_compare(x[2 * i + j], x[20 + 2 * i + j], &over);
  }
  r[16] = carry, r[17] = over;
}
