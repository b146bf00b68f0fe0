#include <doctest/doctest.h>

#include "driver/optimize.h"
#include "tests/support/snippets.h"

namespace ptxopt::tests {
namespace {

// The instruction reads a copy, which a pass would like to replace by its source.
std::string optimizedWithCopy(const std::string& instruction) {
  return driver::optimize(kernelWith("mov.b32 %r5, %r1;" + instruction + "st.global.u32 [%out], %r0;"),
                          {.verifyEach = true})
      .text;
}

}  // namespace

TEST_CASE("an instruction that repeats a destination keeps its form") {
  CHECK(optimizedWithCopy("mov.b32 {%h1, %h1}, %r5; cvt.u32.u16 %r0, %h1;").c_str() == doctest::Contains("{%h1, %h1}"));
  CHECK(optimizedWithCopy("setp.lt.u32 %p1|%p1, %r5, %r2; selp.b32 %r0, 1, 2, %p1;").c_str() ==
        doctest::Contains("%p1|%p1"));
}

TEST_CASE("no pass is blamed for a fault of the input") {
  CHECK(optimizedWithCopy(".reg .f32 %f; abs.f32 %f, %r2; min.u32 %r0, %r5, %f;").c_str() ==
        doctest::Contains("%r0, %r1, %f;"));
}

TEST_CASE("a select may read a new register that only one path wrote") {
  // `spaces` gives the arm a register of its own, and `carry-branches` then flattens the arm.
  const std::string text = kernelWith(
      ".local .align 8 .b8 depot[8]; .reg .b64 %a, %b, %local, %generic; ld.global.u64 %a, [%out]; add.s64 %b, %a, %a;"
      "setp.lt.u64 %p1, %b, %a; mov.u64 %local, depot; @%p1 bra JOIN; cvta.local.u64 %generic, %local;"
      "JOIN: st.b64 [%generic], %b;");
  CHECK(driver::optimize(text, {.verifyEach = true}).counts()["carry.branches"] == 1);
}

}  // namespace ptxopt::tests
