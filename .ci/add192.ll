; A sum of 64-bit limbs whose carries come from compares, as portable code has them.
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @add(ptr addrspace(1) %out, i64 %a0, i64 %a1, i64 %a2, i64 %b0, i64 %b1, i64 %b2) {
  %s0 = add i64 %a0, %b0
  %p0 = icmp ult i64 %s0, %a0
  %c0 = zext i1 %p0 to i64
  %t1 = add i64 %a1, %b1
  %p1 = icmp ult i64 %t1, %a1
  %s1 = add i64 %t1, %c0
  %q1 = icmp ult i64 %s1, %t1
  %o1 = or i1 %p1, %q1
  %c1 = zext i1 %o1 to i64
  %t2 = add i64 %a2, %b2
  %s2 = add i64 %t2, %c1
  %out1 = getelementptr i64, ptr addrspace(1) %out, i64 1
  %out2 = getelementptr i64, ptr addrspace(1) %out, i64 2
  store i64 %s0, ptr addrspace(1) %out
  store i64 %s1, ptr addrspace(1) %out1
  store i64 %s2, ptr addrspace(1) %out2
  ret void
}
