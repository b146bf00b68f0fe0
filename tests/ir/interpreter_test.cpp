#include "ir/interpreter.h"

#include <doctest/doctest.h>

#include <numeric>

#include "grammar/reader.h"
#include "tests/support/snippets.h"

namespace ptxopt::ir {
namespace {

using doctest::Contains;
using Ending = Trace::Ending;

// `out` is 0x100 and `in` is 0x200. Each page holds the bytes 0, 1, 2 and so on, plus the epoch.
Trace run(const std::string& body, const std::string& declarations = "") {
  const auto module = grammar::read(tests::kernelWith(body, declarations));
  const Layout layout({module.get()});
  const auto memory = [](uint64_t, uint64_t epoch, std::span<uint8_t, kPageBytes> page) {
    std::iota(page.begin(), page.end(), epoch);
  };
  return Interpreter(*module, layout)
      .run(module->functions.back(),
           {.arguments = {{0, 1, 0, 0, 0, 0, 0, 0}, {0, 2, 0, 0, 0, 0, 0, 0}}, .memory = memory, .stepLimit = 1000});
}

// What the body leaves in %r0.
uint32_t resultOf(const std::string& body, const std::string& declarations = "") {
  const Trace trace = run(body + "st.global.u32 [%out], %r0;", declarations);
  REQUIRE(trace.problem == "");
  const auto store = std::ranges::find(trace.events, 0x100, &Event::address);
  return static_cast<uint32_t>(MarkedBits::of(store->bytes).value);
}

}  // namespace

TEST_CASE("registers") {
  CHECK(resultOf("mov.b32 {%h1, %h2}, %r1; mov.b32 %r0, {%h2, %h1};") == 0x01000302);
  CHECK(resultOf("ld.global.s8 %r0, [%in+128];") == 0xffffff80);
  CHECK(resultOf("ld.global.u8 %r5, [%in+128]; cvt.u16.s8 %r0, %r5;") == 0xff80);
  CHECK(resultOf("setp.lt.u32 %p1|%p2, %r1, %r2; mov.b32 %r0, 1; @%p2 mov.b32 %r0, 2; @!%p1 mov.b32 %r0, 3;") == 1);
  CHECK(resultOf("{ .reg .b128 q; ld.global.b128 q, [%in+16]; mov.b128 {%rd1, %rd2}, q; } cvt.u32.u64 %r0, %rd2;") ==
        0x1b1a1918);
  CHECK(resultOf("add.cc.u32 %r5, %r1, -1; setp.eq.u32 %p1, 0, 1; @%p1 add.cc.u32 %r5, 0, 0; addc.u32 %r0, 0, 0;") ==
        1);
}

TEST_CASE("state spaces and generic addresses") {
  CHECK(resultOf("ld.const.u32 %r0, [table+4];", ".const .u32 table[3] = {5, 6};") == 6);
  CHECK(resultOf("cvta.const.u64 %rd1, table; ld.u32 %r0, [%rd1+8];", ".const .u32 table[3] = {5, 6};") == 0);
  CHECK(resultOf(".local .u32 x; cvta.local.u64 %rd1, x; st.u32 [%rd1], 7; ld.local.u32 %r0, [x];") == 7);
  CHECK(resultOf(".shared .u32 s[2]; st.shared.u32 [s+4], 8; mov.u32 %r5, s; ld.shared.u32 %r0, [%r5+4];") == 8);
}

TEST_CASE("calls") {
  const std::string twice =
      ".func (.param .b32 y) twice(.param .b32 x) { .reg .b32 v; ld.param.b32 v, [x]; add.u32 v, v, v;"
      " st.param.b32 [y], v; ret; }";
  CHECK(resultOf("{ .param .b32 a; .param .b32 b; st.param.b32 [a], 21; call (b), twice, (a); ld.param.b32 %r0, [b]; }",
                 twice) == 42);
  CHECK(resultOf("call (%r0), flip, (%r1);", ".func (.reg .b32 y) flip(.reg .b32 x) { not.b32 y, x; }") == 0xfcfdfeff);
}

TEST_CASE("undefined accesses are faults") {
  const auto fault = [](const std::string& body) {
    const Trace trace = run(body);
    return trace.ending == Ending::Fault ? trace.problem : "";
  };
  CHECK(fault("ld.global.v2.u32 {%r1, %r2}, [%in+4];").c_str() == Contains("misaligned"));
  CHECK(fault(".local .align 4 .b8 x[16]; ld.local.u64 %rd1, [x];").c_str() == Contains("misaligned"));
  CHECK(fault(".local .u32 x[2]; st.local.u32 [x+8], 0;").c_str() == Contains("outside x"));
  CHECK(fault(".local .u32 x; mov.u64 %rd1, x; ld.shared.u32 %r1, [%rd1];").c_str() == Contains("reaches .local x"));
  CHECK(fault("ld.local.u32 %r1, [%in];").c_str() == Contains("outside all variables"));
  CHECK(fault("ld.global.nc.u32 %r1, [%out]; st.global.u8 [%out+3], 0;").c_str() == Contains("read-only"));
}

TEST_CASE("bits that were never written stay undefined, and no others become so") {
  const auto undefinedAfter = [](const std::string& body) {
    const Trace trace = run("mov.b32 {%h1, _}, %r1; mov.b32 %r5, {%h1, %h8};" + body + "st.global.u32 [%out], %r0;");
    return static_cast<uint32_t>(MarkedBits::of(trace.events.back().bytes).undefined);
  };
  CHECK(undefinedAfter("mov.b32 %r0, %r5;") == 0xffff0000);
  CHECK(undefinedAfter("and.b32 %r0, %r5, 0xffffff;") == 0x00ff0000);
  CHECK(undefinedAfter("or.b32 %r0, %r5, 0xffffff;") == 0xff000000);
  CHECK(undefinedAfter("xor.b32 %r0, %r5, %r5;") == 0xffff0000);
  CHECK(undefinedAfter("shr.s32 %r0, %r5, 8;") == 0xffffff00);
  CHECK(undefinedAfter("prmt.b32 %r0, %r5, %r1, 0x4120;") == 0x0000ff00);
  CHECK(undefinedAfter("shl.b32 %r0, 0, %r5;") == 0xffffffff);
  CHECK(undefinedAfter("cvt.rn.f32.u16 %r0, %r5;") == 0);
  CHECK(undefinedAfter("setp.eq.u32 %p1, 0, 0; selp.b32 %r0, %r1, %r5, %p1;") == 0);
  CHECK(undefinedAfter("setp.eq.u32 %p1, %r5, 0; selp.b32 %r0, 1, 2, %p1;") == 0xffffffff);
  CHECK(undefinedAfter("add.cc.u32 %r6, %r5, 1; addc.u32 %r0, 0, 0;") == 0xffffffff);
  CHECK(undefinedAfter(".local .u32 x; st.local.u8 [x+1], 7; ld.local.u32 %r0, [x];") == 0xffff00ff);
}

TEST_CASE("endings") {
  CHECK(run("again: bra again;").ending == Ending::StepLimit);
  CHECK(run("trap;").ending == Ending::Trapped);
  CHECK(run("exit; st.global.u32 [%out], 1;").events.empty());
}

TEST_CASE("a barrier publishes stores, and lets others change shared but not local memory") {
  const Trace trace = run("st.global.u8 [%out+1], 1; st.global.u8 [%out], 2; bar.sync 3; st.global.u8 [%out], 4;");
  REQUIRE(trace.events.size() == 3);
  CHECK(MarkedBits::of(trace.events[0].bytes).value == 0x0102);
  CHECK(trace.events[1].instruction == "bar.sync _;");
  CHECK(MarkedBits::of(trace.events[1].bytes).value == 3);
  CHECK(MarkedBits::of(trace.events[2].bytes).value == 4);
  CHECK(resultOf(".shared .u32 s; st.shared.u32 [s], 7; bar.sync 0; ld.shared.u32 %r0, [s];") != 7);
  CHECK(resultOf(".local .u32 x; st.local.u32 [x], 7; bar.sync 0; ld.local.u32 %r0, [x];") == 7);
}

}  // namespace ptxopt::ir
