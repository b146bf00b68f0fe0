// Compilers keep volatile assembly. ptx-opt deletes this, since nothing reads its result.
extern "C" __attribute__((global)) void k(unsigned* data) {
  unsigned unused;
  asm volatile("add.u32 %0, %1, 12345;" : "=r"(unused) : "r"(data[0]));
  data[16] = data[0];
}
