#include "ir/evaluator.h"

#include <doctest/doctest.h>

#include <bit>
#include <cfenv>
#include <cmath>

#include "driver/equivalence/patterns.h"

namespace ptxopt::ir {
namespace {

Evaluation run(const std::string& mnemonic, const std::vector<uint64_t>& sources, bool carry = false) {
  const auto result = evaluate(Mnemonic(mnemonic), sources, carry);
  if (!result) throw std::logic_error(mnemonic + " is not evaluated");
  return *result;
}

struct Example {
  std::string mnemonic;
  std::vector<uint64_t> sources;
  uint64_t expected = 0;
};

void checkAll(std::initializer_list<Example> examples) {
  for (const auto& [mnemonic, sources, expected] : examples) {
    CHECK_MESSAGE(run(mnemonic, sources).value == expected, mnemonic);
  }
}

// The volatile accesses keep the host's arithmetic at run time, and between the changes of its rounding mode.
template <typename Float, typename Bits>
void compareWithHost(Type type, const std::string& rounding, int hostRounding) {
  equivalence::Random random(1);
  const std::string suffix = rounding + '.' + std::string(nameOf(type));
  for (int trial = 0; trial < 4000; ++trial) {
    const auto pick = [&] { return trial % 4 == 0 ? static_cast<Bits>(random.bits()) : boundaryFloat(random, type); };
    const std::vector<uint64_t> in{pick(), pick(), pick()};
    const auto real = [&](size_t index) { return std::bit_cast<Float>(static_cast<Bits>(in[index])); };
    const volatile Float a = real(0);
    const volatile Float b = real(1);
    const volatile Float c = real(2);
    const volatile auto integer = static_cast<int64_t>(random.bits()) >> random.below(64);
    const volatile auto wide = std::bit_cast<double>(boundaryFloat(random, Type::F64));
    const auto same = [&](const std::string& mnemonic, const std::vector<uint64_t>& sources, auto compute) {
      std::fesetround(hostRounding);
      const volatile Float expected = compute();
      std::fesetround(FE_TONEAREST);
      const auto actual = static_cast<Bits>(run(mnemonic, sources).value);
      if (std::isnan(expected) && std::isnan(std::bit_cast<Float>(actual))) return;
      REQUIRE_MESSAGE(actual == std::bit_cast<Bits>(Float{expected}), mnemonic, " of ", sources[0], ", ", in[1]);
    };
    same("add" + suffix, {in[0], in[1]}, [&] { return a + b; });
    same("sub" + suffix, {in[0], in[1]}, [&] { return a - b; });
    same("mul" + suffix, {in[0], in[1]}, [&] { return a * b; });
    same("div" + suffix, {in[0], in[1]}, [&] { return a / b; });
    same("fma" + suffix, in, [&] { return std::fma(a, b, c); });
    same("sqrt" + suffix, {in[0]}, [&] { return std::sqrt(a); });
    same("cvt" + suffix + ".s64", {static_cast<uint64_t>(integer)}, [&] { return static_cast<Float>(integer); });
    same("cvt" + suffix + ".f64", {std::bit_cast<uint64_t>(double{wide})}, [&] { return static_cast<Float>(wide); });
    same("cvt" + rounding + 'i' + suffix.substr(3) + suffix.substr(3), {in[0]}, [&] { return std::nearbyint(a); });
  }
}

}  // namespace

TEST_CASE("float arithmetic rounds as the host does, in each mode") {
  for (const auto& [rounding, host] :
       {std::pair(".rn", FE_TONEAREST), {".rz", FE_TOWARDZERO}, {".rm", FE_DOWNWARD}, {".rp", FE_UPWARD}}) {
    compareWithHost<float, uint32_t>(Type::F32, rounding, host);
    compareWithHost<double, uint64_t>(Type::F64, rounding, host);
  }
}

TEST_CASE("the flag of a subtraction means no borrow") {
  CHECK(run("sub.cc.u32", {5, 3}).carry);
  CHECK_FALSE(run("sub.cc.u32", {3, 5}).carry);
  CHECK(run("subc.u32", {5, 3}, false).value == 1);
  CHECK(run("subc.u32", {5, 3}, true).value == 2);
  CHECK(run("addc.cc.s64", {~0ULL, 0}, true).carry);
  CHECK_FALSE(run("add.cc.s32", {0x7fffffff, 1}).carry);
  CHECK(run("madc.hi.cc.u32", {0xffffffff, 0xffffffff, 1}, true).carry);
}

TEST_CASE("integer corner cases") {
  checkAll({
      {"shl.b32", {1, 32}, 0},
      {"shr.s32", {0x80000000, 99}, 0xffffffff},
      {"shr.b64", {~0ULL, 64}, 0},
      {"shf.l.clamp.b32", {0x11, 0x22, 40}, 0x11},
      {"shf.r.wrap.b32", {0x100, 0x22, 40}, 0x22000001},
      {"div.s32", {0x80000000, 0xffffffff}, 0x80000000},
      {"rem.u32", {7, 0}, 0xffffffff},
      {"mul.hi.s64", {~0ULL, 2}, ~0ULL},
      {"mul.wide.s16", {0xffff, 2}, 0xfffffffe},
      {"mad.wide.u32", {0xffffffff, 2, 1ULL << 40}, 0x101fffffffe},
      {"mul24.hi.u32", {0xff800000, 0x100}, 0x8000},
      {"mul24.lo.s32", {0x00ffffff, 2}, 0xfffffffe},
      {"sub.sat.s32", {0, 0x80000000}, 0x7fffffff},
      {"bfe.s32", {0x80000000, 28, 8}, 0xfffffff8},
      {"bfe.u32", {0xabcd, 0x104, 8}, 0xbc},
      {"bfe.s32", {0xffffffff, 3, 0}, 0},
      {"bfi.b32", {0xff, 0, 28, 8}, 0xf0000000},
      {"bfind.s32", {0xffffffff}, 0xffffffff},
      {"bfind.shiftamt.u64", {1}, 63},
      {"clz.b64", {0}, 64},
      {"brev.b32", {6}, 0x60000000},
      {"prmt.b32", {0x80017f02, 0xaabbccdd, 0x7b90}, 0xaaff0002},
      {"lop3.b32", {0xf0, 0xcc, 0xaa, 0x1a}, 0x1a},
      {"dp4a.s32.u32", {0x000000ff, 0x000000ff, 1}, 0xffffff02},
      {"dp2a.hi.u32.s32", {0x00020003, 0xff010000, 0}, 1},
      {"vabsdiff4.u32.u32.u32.add", {0x01ff0005, 0x03000009, 1}, 262},
      {"cvt.pack.sat.s8.s32.b32", {300, 0xffffff00, 0x1234}, 0x12347f80},
      {"cvt.pack.sat.u16.s32", {0xffffffff, 70000}, 0xffff},
      {"cvt.u16.s8", {0x180}, 0xff80},
      {"set.lt.u32.s32", {0xffffffff, 0}, 0xffffffff},
      {"set.hs.and.f32.u32", {2, 2, 1}, 0x3f800000},
      {"slct.b32.f32", {1, 2, 0x80000000}, 1},
  });
}

TEST_CASE("float corner cases") {
  checkAll({
      {"mul.rn.f32", {0x00800000, 0x3f7fffff}, 0x00800000},
      {"mul.rn.ftz.f32", {0x00800000, 0x3f7fffff}, 0},
      {"mul.rn.ftz.f32", {0x00800001, 0x3f7ffffe}, 0x00800000},
      {"add.ftz.f32", {0x80800001, 0x00800000}, 0x80000000},
      {"add.sat.f32", {0x7fc00000, 0}, 0},
      {"neg.f32", {0xffc00001}, 0x7fffffff},
      {"min.f32", {0, 0x80000000}, 0x80000000},
      {"max.f32", {0x7fc00000, 0xbf800000}, 0xbf800000},
      {"max.NaN.f32", {0x7fc00000, 0xbf800000}, 0x7fffffff},
      {"min.xorsign.abs.f32", {0xc0000000, 0x3f800000}, 0xbf800000},
      {"copysign.f32", {0x80000000, 0x3f800000}, 0xbf800000},
      {"setp.ne.f32", {0x7fc00000, 0}, 0},
      {"setp.neu.f32", {0x7fc00000, 0}, 1},
      {"setp.eq.ftz.f32", {1, 0x80000000}, 1},
      {"add.rn.f16x2", {0x3c007bff, 0x3c007bff}, 0x40007c00},
      {"fma.rn.relu.bf16", {0xbf80, 0x3f80, 0}, 0},
      {"cvt.rn.f16x2.f32", {0x3f800000, 0x7fc00000}, 0x3c007fff},
      {"cvt.rn.bf16.f32", {0x3f818000}, 0x3f82},
      {"cvt.f32.f16", {1}, 0x33800000},
      {"cvt.rzi.s32.f32", {0xff800000}, 0x80000000},
      {"cvt.rni.u8.f32", {0x40200000}, 2},
      {"cvt.rmi.u32.f32", {0xbf800000}, 0},
  });
}

TEST_CASE("what is not exactly specified is not evaluated") {
  const std::vector<uint64_t> one{0x3f800000};
  for (const char* mnemonic : {"rcp.approx.f32", "sin.approx.f32", "cvta.local.u64", "ld.global.u32", "add.u32"}) {
    CHECK_FALSE(evaluate(Mnemonic(mnemonic), one).has_value());
  }
}

}  // namespace ptxopt::ir
