// The proof of every carry rewrite trusts the lifter. Here each form of each integer instruction is offered to
// isLiftable, and those that it accepts are checked on tiny words. A newly liftable one needs only its meaning in
// TinyMachine.
#include <doctest/doctest.h>

#include <functional>
#include <set>

#include "tests/carry/tiny_check.h"
#include "tests/support/files.h"

namespace ptxopt::tests {
namespace {

using ir::Operand;

// Each opcode, with the modifiers that it takes on integers. A dash is none.
constexpr auto kSpellings = std::to_array<std::string_view>({
    "abs,and,bfe,bfi,bra,brev,brx,call,clz,cnot,copysign,cos,cvta,div,dp4a,ex2,exit,fma,ld,ldu,lg2,lop3,mov,neg,not,or",
    "popc,prmt,rcp,rem,ret,rsqrt,sad,selp,shl,shr,sin,slct,sqrt,st,tanh,testp,trap,vabsdiff4,xor",
    "add,addc,sub,subc -,cc,sat",
    "mul lo,hi,wide",
    "dp2a,mul24 lo,hi",
    "mad lo,hi,wide,lo.cc,hi.cc,hi.sat",
    "madc lo,hi -,cc",
    "mad24 lo,hi,hi.sat",
    "min,max -,relu",
    "bfind -,shiftamt",
    "cvt -,sat,pack.sat",
    "shf l,r wrap,clamp",
    "set,setp eq,ne,lt,le,gt,ge -,and,or,xor",
});
constexpr std::string_view kTypes = "pred,b8,b16,b32,b64,u8,u16,u32,u64,s8,s16,s32,s64,f16,f32,f64";

// Each way to take one word from each group, joined by dots.
std::vector<std::string> expand(const std::string& groups) {
  std::vector<std::string> spellings{""};
  for (const std::string& group : split(groups, ' ')) {
    std::vector<std::string> longer;
    for (const std::string& start : spellings) {
      for (const std::string& word : split(group, ',')) {
        longer.push_back(word == "-" ? start : start + (start.empty() ? "" : ".") + word);
      }
    }
    spellings = std::move(longer);
  }
  return spellings;
}

// What can stand between two commas.
struct Choice {
  std::vector<unsigned> widths;  // Of registers. Without any, it is a constant.
  uint64_t constant = 0;
  bool negated = false;
};

using Form = std::vector<Choice>;

class Forms {
 public:
  explicit Forms(const ir::Mnemonic& mnemonic) : mnemonic_(mnemonic) {
    const bool combines =
        mnemonic.has(ir::Modifier::And) || mnemonic.has(ir::Modifier::Or) || mnemonic.has(ir::Modifier::Xor);
    slots_ = mnemonic.requiredSlots + (combines ? 1 : 0);
    // Words of 4 bits are the least that have a quarter, but too many if several operands are double words.
    unsigned doubleWords = 0;
    for (unsigned slot = 1; slot < slots_; ++slot) doubleWords += widthAt(slot) == 64 ? 1 : 0;
    wordBits_ = std::min(4U, 5 - doubleWords);
  }

  // Visits each form that isLiftable accepts.
  void forEachLiftable(const std::function<void(const TinyProgram&)>& visit, Form form = {}) const {
    if (form.size() == slots_) {
      carry::Code scratch;
      if (carry::isLiftable(statementOf(form, scratch, 32))) visit(programOf(form));
      return;
    }
    for (const Choice& choice : choicesFor(static_cast<unsigned>(form.size()))) {
      const auto isVector = [](const Choice& other) { return other.widths.size() > 1; };
      if (isVector(choice) && std::ranges::any_of(form, isVector)) continue;
      form.push_back(choice);
      forEachLiftable(visit, form);
      form.pop_back();
    }
  }

 private:
  [[nodiscard]] unsigned widthAt(unsigned slot) const { return ir::bitWidth(mnemonic_.slotType(slot)); }

  [[nodiscard]] std::vector<Choice> choicesFor(unsigned slot) const {
    const unsigned width = widthAt(slot);
    const char role = mnemonic_.slots[slot];
    std::vector<Choice> choices;
    for (const unsigned size : {1U, 16U, 32U, 64U}) {
      if (size == width || (size > width && mnemonic_.opcode == ir::Opcode::Cvt)) choices.push_back({.widths = {size}});
      const bool isPart = mnemonic_.opcode == ir::Opcode::Mov && 1 < size && size < width;
      if (isPart) choices.push_back({.widths = std::vector(width / size, size)});
    }
    if (role == 'P') choices.push_back({.widths = {1, 1}});
    if (role == 'p') choices.push_back({.widths = {1}, .negated = true});
    if (slot == 0) return choices;

    std::set<uint64_t> constants{0, 1, ~uint64_t{0}};
    if (role == 'u') {
      constants.clear();
      for (unsigned count = 0; count <= tinyWidth(widthAt(0), wordBits_) + 1; ++count) constants.insert(count);
    }
    for (const uint64_t constant : constants) choices.push_back({.constant = constant});
    return choices;
  }

  ir::Statement statementOf(const Form& form, carry::Code& code, unsigned wordBits) const {
    std::vector<ir::Slot> slots;
    for (const Choice& choice : form) {
      const auto slot = static_cast<unsigned>(slots.size());
      const uint64_t mask = mnemonic_.slots[slot] == 'u' ? 0xff : ir::lowMask(tinyWidth(widthAt(slot), wordBits));
      slots.emplace_back(Operand::immediate(choice.constant & mask));
      if (!choice.widths.empty()) slots.back().operands.clear();
      for (const unsigned width : choice.widths) {
        Operand& operand = slots.back().operands.emplace_back(code.addRegister(width));
        operand.braced = width > 1;
        operand.negated = choice.negated;
      }
    }
    return ir::Statement::instruction(mnemonic_, slots);
  }

  // The instruction, between others that set the carry flag from an input and read it into a register.
  [[nodiscard]] TinyProgram programOf(const Form& form) const {
    static ir::MnemonicTable mnemonics;
    TinyProgram program{.wordBits = wordBits_};
    carry::Code& code = program.code;
    const auto append = [&](const std::string& spelling, std::initializer_list<ir::Slot> slots) {
      code.statements.push_back(ir::Statement::instruction(mnemonics[spelling], slots));
    };
    const bool subtracts = mnemonic_.text.starts_with("sub");
    const std::string chain = subtracts ? "sub" : "add";
    const Operand zero = Operand::immediate(0);
    if (mnemonic_.readsCarry) {
      const Operand bit = code.addRegister(32);
      append("selp.b32", {bit, Operand::immediate(1), zero, code.addRegister(1)});
      append(chain + ".cc.u32",
             {code.addRegister(32), Operand::immediate(subtracts ? 0 : ir::lowMask(wordBits_)), bit});
    }
    code.statements.push_back(statementOf(form, code, wordBits_));
    if (mnemonic_.writesCarry) append(chain + "c.u32", {code.addRegister(32), zero, zero});
    return program;
  }

  const ir::Mnemonic& mnemonic_;
  unsigned slots_ = 0;
  unsigned wordBits_ = 0;
};

}  // namespace

TEST_CASE("the lifter is right about every instruction that it accepts, on all tiny words") {
  std::set<ir::Opcode> offered;
  unsigned checked = 0;
  for (const std::string_view spellings : kSpellings) {
    for (const std::string& text :
         expand(std::string(spellings) + ' ' + std::string(kTypes) + " -," + std::string(kTypes))) {
      const ir::Mnemonic mnemonic(text);
      offered.insert(mnemonic.opcode);
      if (!mnemonic.understood) continue;
      Forms(mnemonic).forEachLiftable([&](const TinyProgram& program) {
        ++checked;
        for (const carry::Reading reading : {carry::Reading::Loose, carry::Reading::Literal}) {
          REQUIRE(lifterMistake(program, reading) == "");
        }
      });
    }
  }
  CHECK(offered.size() == static_cast<size_t>(ir::Opcode::Xor) - static_cast<size_t>(ir::Opcode::Other));
  CHECK(checked > 10'000);
}

}  // namespace ptxopt::tests
