// What the lifter makes of an instruction depends on those before it. Here it is checked on idioms, and on random
// programs made of them and of their near misses.
#include <doctest/doctest.h>

#include <map>
#include <ranges>

#include "driver/equivalence/random.h"
#include "tests/carry/tiny_check.h"
#include "tests/support/files.h"

namespace ptxopt::tests {
namespace {

using ir::Operand;

// Instructions, and idioms of several. # is 32 or 64. A lower-case letter is a register of that size, or a constant;
// it is written where it first stands as a result. w to z have 32 bits, W to Y 64, and H to J 16; p, q, r and s are
// predicates. Digits are themselves, k is a constant, n a count, and m the top bit's place. [ and ] brace the operands
// between them.
constexpr auto kSnippets = std::to_array<std::string_view>({
    "add.u# d a b",
    "sub.u# d a b",
    "neg.s# d a",
    "not.b# d a",
    "and.b# d a b",
    "or.b# d a b",
    "xor.b# d a b",
    "and.b# d a 1",
    "mul.lo.s# d a b",
    "mul.hi.u# d a b",
    "mad.lo.u# d a b c",
    "mad.hi.u# d a b c",
    "mul.wide.u32 W w x",
    "mad.wide.u32 W w x X",
    "shl.b# d a n",
    "shr.u# d a n",
    "shr.s# d a n",
    "shr.s# d a m",
    "shr.u# d a m",
    "bfe.u# d a n n",
    "bfi.b# d a b n n",
    "shf.l.wrap.b32 w x y n",
    "shf.r.clamp.b32 w x y n",
    "shf.l.clamp.b32 w x y n",
    "cvt.u64.u32 W w",
    "cvt.s64.s32 W w",
    "cvt.u32.u64 w W",
    "mov.b64 [ w x ] W",
    "mov.b64 W [ w x ]",
    "selp.b# d a b p",
    "selp.b# d k k p",
    "selp.b# d 1 0 p",
    "selp.b# d - 0 p",
    "setp.lt.u# p a b",
    "setp.le.u# p a b",
    "setp.gt.u# p a b",
    "setp.ge.u# p a b",
    "setp.eq.u# p a b",
    "setp.ne.s# p a 0",
    "setp.eq.s# p a -",
    "setp.lt.s# p a 0",
    "setp.ge.s# p a 0",
    "setp.gt.s# p a -",
    "setp.le.s# p a -",
    "setp.lt.and.u# p a b q",
    "setp.eq.or.u# p a b q",
    "setp.gt.xor.u# p a b q",
    "set.lt.u32.u# w a b",
    "and.pred p q r",
    "or.pred p q r",
    "xor.pred p q r",
    "not.pred p q",
    "selp.pred p q r s",
    "add.cc.u# d a b; addc.cc.u# e c f; addc.u# g 0 0",
    "sub.cc.u# d a b; subc.cc.u# e c f; subc.u# g 0 0",
    "mad.lo.cc.u# d a b c; madc.hi.cc.u# e a b f; addc.u# g 0 0",
    "add.u# d a b; setp.lt.u# p d a; selp.u# e 1 0 p",
    "mul.lo.u# d a b; mul.hi.u# e a b; add.u# f d c; setp.lt.u# p f c; selp.u# g 1 0 p; add.u# h e g",
    "selp.u# c 1 0 p; add.u# d a b; add.u# e d c; setp.lt.u# q d a; setp.lt.u# r e d; or.pred s q r",
    "selp.u# b - 0 p; selp.u# c 1 0 q; add.u# d a b; add.u# e d c; setp.lt.u# r d a; setp.lt.or.u# s e d r",
    "selp.u# c 1 0 p; sub.u# d a b; sub.u# e d c; setp.lt.u# q a b; setp.lt.u# r d c; xor.pred s q r",
    "setp.lt.u# q a b; setp.eq.and.u# r a b p; or.pred s q r",
    "setp.le.and.u# q a b p; not.pred r p; setp.lt.and.u# s a b r; or.pred t q s",
    "setp.ge.u# q a b; setp.ne.or.u# r a b p; and.pred s q r",
    "setp.lt.u# p a b; setp.eq.and.u# q c d p; setp.lt.or.u# r c d q; xor.b# e a b; xor.b# f c d; or.b# g e f; "
    "setp.eq.and.u# s g 0 t; or.pred u r s",
    "selp.u# c 1 0 p; add.u# d a b; add.u# e d c; and.b# f a b; or.b# g a b; not.b# h e; and.b# i g h; or.b# j f i; "
    "shr.u# l j m",
    "sub.u# d a b; xor.b# e a b; xor.b# f d b; or.b# g e f; xor.b# h a g; shr.s# i h m",
    "neg.s# d a; or.b# e a d; shr.u# f e m",
    "selp.b# c - 0 p; not.b# d c; and.b# e a c; and.b# f b d; or.b# g e f",
    "selp.b# c - 0 p; xor.b# d a b; and.b# e d c; xor.b# f e b",
    "add.u# d a k; selp.b# e d a p",
    "mul.lo.u# d a k; mul.hi.u# e d k; mul.lo.u# f a k; neg.s# g a; setp.ne.u# p a 0",
    "selp.u# c 1 0 p; selp.u# d - 0 q; add.u# e c d; neg.s# f e; and.b# g f 1",
    "shl.b# d a 1; add.u# e d b",
    "shl.b# d a n; shr.u# e b n; or.b# f d e; add.u# g f c; setp.lt.u# p g f",
    "shl.b# d a 1; setp.lt.u# p d a; selp.u# e 1 0 p; bfi.b# f b e 1 m; add.u# g f c; setp.eq.u# q g f",
    "add.u64 W X k; min.u64 Y W X",
    "max.u64 W X Y",
    "mul.hi.u# d a k; shl.b# e a n; neg.s# f e; sub.u# g b e; mul.lo.u# h e k",
    "mul.hi.s64 W X Y",
    "mul.lo.u32 w x 3; mul.wide.u32 W w 3; cvt.u64.u32 X x; sub.u64 Y X W",
    "setp.lt.u# p a b; setp.ne.u# q a b; selp.pred r p s q",
    "setp.gt.u# p a b; setp.ge.and.u# q a b r; or.pred s p q; setp.lt.u# t c d; setp.le.and.u# u c d s; or.pred p t u",
    "setp.eq.u# p a 0; and.pred q p r; setp.ne.or.u# s b - q",
    "shr.u# d a n; shl.b# e b n; or.b# f d e",
});

// Compilers keep booleans and masks in 16-bit registers.
constexpr auto kNarrowSnippets = std::to_array<std::string_view>({
    "add.u16 H I J",
    "sub.u16 H I J",
    "neg.s16 H I",
    "not.b16 H I",
    "and.b16 H I J",
    "or.b16 H I J",
    "xor.b16 H I J",
    "and.b16 H I 1",
    "selp.b16 H I J p",
    "setp.lt.u16 p H I",
    "setp.ne.s16 p H 0",
    "setp.eq.s16 p H I",
    "cvt.u32.u16 w H",
    "cvt.u16.u32 H w",
    "selp.u16 H 1 0 p; selp.u16 I - 0 q; add.u16 J H I",
    "selp.u16 H - 0 p; add.u16 I H k; cvt.u32.u16 w I",
    "selp.u16 H k k p; sub.u16 I k H; and.b16 J I 1",
    "add.u16 H I k; selp.b16 J H I p",
});

class ProgramWriter {
 public:
  ProgramWriter(unsigned wordBits, std::initializer_list<unsigned> inputWidths, uint64_t seed)
      : program{.wordBits = wordBits}, random_(seed) {
    for (const unsigned width : inputWidths) pools_[width].push_back(program.code.addRegister(width));
  }

  void append(std::string_view snippet, unsigned size) {
    names_.clear();
    for (const std::string& instruction : split(snippet, ';')) {
      std::vector<std::string> words = split(instruction, ' ');
      if (const size_t at = words[0].find('#'); at != std::string::npos) words[0].replace(at, 1, std::to_string(size));
      appendInstruction(words, size);
    }
  }
  void appendAny() {
    const unsigned size = random_.pick({32, 64});
    append(random_.pick(kSnippets), size);
  }
  void appendNarrow() { append(random_.pick(kNarrowSnippets), 16); }

  TinyProgram program;

 private:
  void appendInstruction(const std::vector<std::string>& words, unsigned size) {
    std::vector<ir::Slot> slots;
    std::vector<Operand> braced;
    std::vector<Operand> results;
    bool inBraces = false;
    for (const std::string& word : words | std::views::drop(1)) {
      if (word == "[" || word == "]") {
        inBraces = word == "[";
        if (!inBraces) slots.push_back(ir::Slot::vector(braced));
        continue;
      }
      const Operand operand = operandFor(word[0], size, slots.empty());
      if (slots.empty()) results.push_back(operand);
      if (inBraces) {
        braced.push_back(operand);
      } else {
        slots.emplace_back(operand);
      }
    }
    program.code.statements.push_back(ir::Statement::instruction(mnemonics_[words[0]], slots));
    for (const Operand& result : results) pools_[program.code.widths[result.id]].push_back(result);
  }

  Operand operandFor(char letter, unsigned size, bool isResult) {
    unsigned width = letter >= 'w' ? 32 : size;
    if (letter >= 'p' && letter <= 'u') width = 1;
    if (letter >= 'W' && letter <= 'Y') width = 64;
    if (letter >= 'H' && letter <= 'J') width = 16;
    const unsigned bits = tinyWidth(width, program.wordBits);
    const Operand constant = Operand::immediate(random_.bits() & ir::lowMask(bits));
    switch (letter) {
      case '0':
      case '1':
      case '3': return Operand::immediate(static_cast<uint64_t>(letter - '0'));
      case '-': return Operand::immediate(ir::lowMask(bits));
      case 'k': return constant;
      case 'm': return Operand::immediate(bits - 1);
      case 'n': return Operand::immediate(random_.below(bits + 2));
      default: break;
    }
    if (isResult) return names_[letter] = program.code.addRegister(width);
    // Now and then another operand than the idiom has: a near miss.
    if (names_.contains(letter) && !random_.oneIn(24)) return names_[letter];
    const std::vector<Operand>& pool = pools_[width];
    if (pool.empty() || random_.oneIn(10)) return names_[letter] = constant;
    const size_t age = random_.below(random_.oneIn(2) ? pool.size() : std::min<size_t>(pool.size(), 3));
    return names_[letter] = pool[pool.size() - 1 - age];
  }

  equivalence::Random random_;
  ir::MnemonicTable mnemonics_;
  std::map<unsigned, std::vector<Operand>> pools_;
  std::map<char, Operand> names_;
};

uint64_t programCount() {
  const char* const requested = std::getenv("PTX_OPT_LIFTER_PROGRAMS");  // NOLINT(concurrency-mt-unsafe)
  return requested == nullptr ? 1500 : std::stoull(requested);
}

TEST_CASE("the lifter is right about each idiom on all 3-bit words") {
  uint64_t seed = 0;
  for (const std::string_view snippet : kSnippets) {
    for (const unsigned size : {32U, 32U, 32U, 64U, 64U, 64U}) {
      ProgramWriter writer(3, {64, 64, 32, 1}, ++seed);
      writer.append(snippet, size);
      for (const auto reading : {carry::Reading::Loose, carry::Reading::Scaled}) {
        CHECK(lifterMistake(writer.program, reading) == "");
      }
    }
  }
}

TEST_CASE("the lifter is right about programs on all 2-bit words") {
  for (uint64_t seed = 0; seed < programCount(); ++seed) {
    ProgramWriter writer(2, {64, 64, 32, 1}, seed);
    for (uint64_t count = 0; count < 2 + (seed % 9); ++count) writer.appendAny();
    using enum carry::Reading;
    CHECK(lifterMistake(writer.program, std::array{Literal, Loose, Loose, Scaled, Scaled}.at(seed % 5),
                        seed % 4 == 0) == "");
  }
}

TEST_CASE("the lifter is right about programs with half words on all 4-bit words") {
  for (uint64_t seed = 0; seed < programCount(); ++seed) {
    ProgramWriter writer(4, {32, 16, 16, 1, 1}, seed);
    for (uint64_t count = 0; count < 2 + (seed % 9); ++count) {
      count % 3 == 2 ? writer.appendAny() : writer.appendNarrow();
    }
    CHECK(lifterMistake(writer.program, carry::Reading::Loose, seed % 4 == 0) == "");
  }
}

}  // namespace
}  // namespace ptxopt::tests
