// Small modules for tests, from the lines that matter.
#pragma once

#include <string>

namespace ptxopt::tests {

// A kernel k(out, in) with %p<9>, %h<9>, %r<9> and %rd<9>, in which %r1 to %r4 hold the first words of `in`.
inline std::string kernelWith(const std::string& body, const std::string& declarations = "") {
  return ".version 8.3\n.target sm_80\n.address_size 64\n" + declarations +
         "\n.visible .entry k(.param .u64 out, .param .u64 in) {\n"
         ".reg .pred %p<9>; .reg .b16 %h<9>; .reg .b32 %r<9>; .reg .b64 %rd<9>, %out, %in;\n"
         "ld.param.u64 %out, [out]; ld.param.u64 %in, [in];\n"
         "ld.global.v4.u32 {%r1, %r2, %r3, %r4}, [%in];\n" +
         body + "\nret;\n}\n";
}

}  // namespace ptxopt::tests
