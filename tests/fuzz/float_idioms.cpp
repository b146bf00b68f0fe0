// Flushes, selections and narrow arithmetic, and products that ptxas may or may not fuse.
#include <spdlog/fmt/fmt.h>

#include "driver/equivalence/patterns.h"
#include "tests/fuzz/generator.h"

namespace ptxopt::tests {
namespace {

class Floats {
 public:
  explicit Floats(ProgramBuilder& builder) : builder_(builder), random_(builder.random) {}

  void addIdiom() {
    if (!builder_.isOld() && random_.oneIn(4)) return narrowArithmetic();
    const Name result = (this->*random_.pick({&Floats::flushedOperation, &Floats::selection, &Floats::signedMagnitude,
                                              &Floats::hiddenProduct}))();
    const bool hidesNan = random_.oneIn(3);
    builder_.observe(Kind::F32, hidesNan ? real("add.rn.f32", {real("abs.f32", {result}), "0f3F800000"}) : result);
  }

 private:
  Name real(const std::string& mnemonic, const Names& sources) {
    return builder_.compute(Kind::F32, mnemonic, sources);
  }
  Name word(const std::string& mnemonic, const Names& sources) {
    return builder_.compute(Kind::B32, mnemonic, sources);
  }
  Name test(const std::string& mnemonic, const Names& sources) {
    return builder_.compute(Kind::Pred, mnemonic, sources);
  }
  Name bitsOf(const Name& value) { return word("mov.b32", {value}); }
  Name signOf(const Name& value) { return word("and.b32", {bitsOf(value), "0x80000000"}); }
  Name constant() { return fmt::format("0f{:08X}", equivalence::boundaryFloat(random_, ir::Type::F32)); }
  std::string rounding() { return random_.pick({".rn", ".rn", ".rn", "", ".rz", ".rm", ".rp", ".rn.ftz", ".rn.sat"}); }

  // Any bits, a computed NaN at most, or a number.
  Name input() {
    switch (random_.below(4)) {
      case 0: return real("mul.rn.f32", {builder_.value(Kind::F32), builder_.value(Kind::F32)});
      case 1: return real("cvt.rn.f32.s32", {builder_.value(Kind::B32)});
      default: return builder_.value(Kind::F32);
    }
  }

  Name isTiny(const Name& value) {
    switch (random_.below(3)) {
      case 0: return test("testp.subnormal.f32", {value});
      case 1: return test("setp.eq.s32", {word("and.b32", {bitsOf(value), "0x7f800000"}), "0"});
      default: {
        const Name magnitude = real("abs.f32", {value});
        return test(random_.oneIn(8) ? "setp.ltu.f32" : "setp.lt.f32", {magnitude, "0f00800000"});
      }
    }
  }

  Name flushed(const Name& value) {
    if (random_.oneIn(12)) return value;
    const Name zero = random_.oneIn(3) ? real("copysign.f32", {value, "0f00000000"}) : real("mov.b32", {signOf(value)});
    return real("selp.f32", {random_.oneIn(12) ? "0f00000000" : zero, value, isTiny(value)});
  }

  Name flushedOperation() {
    const Names sources{flushed(input()), random_.oneIn(5) ? constant() : flushed(input())};
    if (random_.oneIn(5)) return real("selp.f32", {"0f3F800000", "0f40000000", test("setp.le.f32", sources)});
    if (random_.oneIn(3)) return real(random_.pick({"min.f32", "max.f32"}), sources);
    const std::string opcode = random_.pick({"add", "sub", "mul"});
    return flushed(real(opcode + rounding() + ".f32", sources));
  }

  Name selection() {
    const Name a = input();
    const Name b = random_.oneIn(2) ? constant() : input();
    const std::string comparison = random_.pick({"lt", "le", "gt", "ge", "ltu", "leu", "gtu", "geu"});
    Name chosen = random_.oneIn(4) ? real("max.f32", {a, b})
                                   : real("selp.f32", {a, b, test("setp." + comparison + ".f32", {a, b})});
    if (random_.oneIn(2)) return chosen;
    const Name nan = random_.pick({a, a, Name("0f7FFFFFFF"), Name("0f7FC00000")});
    return real("selp.f32", {nan, chosen, test("setp.nan.f32", {a, random_.oneIn(2) ? a : b})});
  }

  Name signedMagnitude() {
    const Names sources{input(), input()};
    const char* choose = random_.pick({"min.f32", "max.f32"});
    const Name magnitude = real(choose, {real("abs.f32", {sources[0]}), real("abs.f32", {sources[1]})});
    const Name signs = word("xor.b32", {bitsOf(sources[0]), bitsOf(sources[1])});
    if (random_.oneIn(2)) return real("copysign.f32", {real("mov.b32", {signs}), magnitude});
    return real("mov.b32", {word("or.b32", {word("and.b32", {signs, "0x80000000"}), bitsOf(magnitude)})});
  }

  Name hiddenProduct() {
    Name product = real("mul.f32", {builder_.value(Kind::F32), builder_.value(Kind::F32)});
    const auto wide = [&](const std::string& mnemonic, const Names& sources) {
      return builder_.compute(Kind::B64, mnemonic, sources);
    };
    const uint64_t route = random_.below(4);
    if (route == 0) {
      product = flushed(product);
    } else if (route == 1) {
      const Name slot = builder_.declare(Kind::B64);
      builder_.emit("cvta.local.u64", {slot, "depot"});
      builder_.emit("st.f32", {'[' + slot + ']', product});
      product = real("ld.f32", {'[' + slot + ']'});
    } else {
      const Name high = wide("shl.b64", {builder_.value(Kind::B64), "32"});
      const Name packed = wide(route == 2 ? "add.s64" : "or.b64", {high, wide("cvt.u64.u32", {bitsOf(product)})});
      product = real("mov.b32", {word("cvt.u32.u64", {packed})});
    }
    return real("add.f32", {product, builder_.value(Kind::F32)});
  }

  void narrowArithmetic() {
    const std::string type = random_.pick({"f16", "bf16"});
    const std::string opcode = random_.pick({"add", "sub", "mul"});
    const bool isDirect = type == "f16" && random_.oneIn(3);
    std::array<Names, 2> lanes;
    for (Names& pair : lanes) {
      pair = {builder_.declare(Kind::B16), builder_.declare(Kind::B16)};
      builder_.emit("mov.b32", {'{' + joined(pair) + '}', builder_.value(Kind::B32)});
    }
    Names results;
    for (size_t lane = 0; lane < 2; ++lane) {
      const Names sources{lanes[0][lane], lanes[1][random_.oneIn(10) ? 0 : lane]};
      if (isDirect) {
        results.push_back(builder_.compute(Kind::B16, opcode + ".rn.f16", sources));
        continue;
      }
      const Names widened{real("cvt.f32." + type, {sources[0]}),
                          random_.oneIn(6) ? constant() : real("cvt.f32." + type, {sources[1]})};
      const Name exact = real(opcode + rounding() + ".f32", widened);
      results.push_back(
          builder_.compute(Kind::B16, (random_.oneIn(8) ? "cvt.rz." : "cvt.rn.") + type + ".f32", {exact}));
    }
    builder_.observe(Kind::B32, word("mov.b32", {'{' + joined(results) + '}'}));
  }

  ProgramBuilder& builder_;
  equivalence::Random& random_;
};

}  // namespace

void addFloatIdiom(ProgramBuilder& builder) { Floats(builder).addIdiom(); }

}  // namespace ptxopt::tests
