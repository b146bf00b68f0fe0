; The halves of a word are used apart, which LLVM spells with a shift and truncations.
; lacks: shr\.u64|cvt\.u32\.u64
; count: 1 mov\.b64\s+\{
define ptx_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %word = load i64, ptr addrspace(1) %in, align 8
  %square = mul i64 %word, %word
  %shifted = lshr i64 %square, 32
  %high = trunc i64 %shifted to i32
  %low = trunc i64 %square to i32
  %mixed = udiv i32 %high, %low
  store i32 %mixed, ptr addrspace(1) %out, align 4
  ret void
}
