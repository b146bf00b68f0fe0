// Multi-precision arithmetic, in the spellings that people and compilers use.
#include <spdlog/fmt/fmt.h>

#include <algorithm>

#include "tests/fuzz/generator.h"

namespace ptxopt::tests {
namespace {

// A limb, and what goes on to the next one.
struct Column {
  Name limb;
  Name carry;
};

class Arithmetic {
 public:
  explicit Arithmetic(ProgramBuilder& builder) : builder_(builder), random_(builder.random) {}

  void addIdiom() {
    const size_t length = random_.between(1, 4);
    const Names y = number(length, random_.oneIn(4));
    Names x = number(length, false);
    if (!random_.oneIn(6)) return observe(step(x, y));
    for (Name& limb : x) limb = variable(limb);
    builder_.loop([&] {
      const Names next = step(x, y);
      for (size_t index = 0; index < x.size(); ++index) builder_.emit(typed("mov.b"), {x[index], next[index]});
    });
    observe(x);
  }

 private:
  [[nodiscard]] std::string typed(std::string_view stem) const { return fmt::format("{}{}", stem, width_); }
  Name op(std::string_view stem, const Names& sources) { return builder_.compute(kind_, typed(stem), sources); }
  Name wide(const std::string& mnemonic, const Names& sources) {
    return builder_.compute(Kind::B64, mnemonic, sources);
  }
  Name logic(const std::string& mnemonic, const Names& sources) {
    return builder_.compute(Kind::Pred, mnemonic, sources);
  }
  Name test(std::string_view comparison, const Names& sources) {
    return logic(typed(fmt::format("setp.{}.u", comparison)), sources);
  }
  Name below(const Name& a, const Name& b) { return random_.oneIn(3) ? test("gt", {b, a}) : test("lt", {a, b}); }
  Name topBit(const Name& word) { return op("shr.u", {word, std::to_string(width_ - 1)}); }
  Name widen(const Name& word) { return wide("cvt.u64.u32", {word}); }
  Column halves(const Name& both) {
    const auto low = [&](const Name& pair) { return builder_.compute(Kind::B32, "cvt.u32.u64", {pair}); };
    return {.limb = low(both), .carry = low(wide("shr.u64", {both, "32"}))};
  }
  // Keeps to the idiom's style, mostly.
  uint64_t style(uint64_t count) { return (random_.oneIn(8) ? random_.bits() : style_) % count; }

  Name variable(const Name& initial) {
    Name name = builder_.declare(kind_);
    builder_.emit(typed("mov.b"), {name, initial});
    return name;
  }

  Names number(size_t length, bool isConstant) {
    Names limbs;
    const bool isMasked = random_.oneIn(8);
    for (size_t index = 0; index < length; ++index) {
      limbs.push_back(isConstant ? builder_.constant(width_) : builder_.value(kind_));
      if (isMasked) {
        limbs.back() = op("and.b", {limbs.back(), fmt::format("{}", ~0ULL >> (64 - width_ + random_.below(14)))});
      }
    }
    return limbs;
  }

  void observe(const Names& limbs) {
    for (const Name& limb : limbs) {
      if (!random_.oneIn(10)) builder_.observe(kind_, limb);
    }
  }

  // word + 1 or word - 1 where the condition holds.
  Name stepIf(const Name& condition, const Name& word, bool down) {
    const Name amount = down ? "-1" : "1";
    switch (style(7)) {
      case 0: return op("add.s", {word, op("selp.s", {amount, "0", condition})});
      case 1: return op("selp.b", {op("add.s", {word, amount}), word, condition});
      case 2:
      case 3: {
        const Name result = variable(word);
        const auto change = [&](const std::string& guard) {
          builder_.emit(guard + typed("add.s"), {result, result, amount});
        };
        random_.oneIn(2) ? change('@' + condition + ' ') : builder_.branch(condition, [&] { change(""); });
        return result;
      }
      default: return op(down ? "sub.s" : "add.s", {word, bitOf(condition)});
    }
  }

  Name bitOf(const Name& condition) {
    if (width_ == 64 && random_.oneIn(4)) return widen(builder_.compute(Kind::B32, "selp.u32", {"1", "0", condition}));
    return random_.oneIn(6) ? op("selp.u", {"0", "1", logic("not.pred", {condition})})
                            : op("selp.u", {"1", "0", condition});
  }

  Name eitherBit(const Name& first, const Name& second) {
    if (random_.oneIn(2)) return bitOf(logic("or.pred", {first, second}));
    const Names bits{bitOf(first), bitOf(second)};
    return op(random_.pick({"or.b", "add.s", "xor.b"}), bits);
  }

  Name carryOf(const Name& sum, const Name& a, const Name& b) {
    switch (random_.below(8)) {
      case 0: return below(op("not.b", {a}), b);
      case 1: return logic("not.pred", {test("ge", {sum, a})});
      case 2: return logic("or.pred", {below(sum, a), below(sum, b)});
      default: return below(sum, random_.oneIn(2) ? a : b);
    }
  }

  Column addLimbs(const Name& a, const Name& b, const Name& carry) {
    const uint64_t chosen = style(6);
    if (chosen < 2 && width_ == 32) {
      return halves(wide("add.s64", {wide("add.s64", {widen(a), widen(b)}), widen(carry)}));
    }
    const Name partial = op("add.s", {a, b});
    const Name sum = carry == "0" ? partial : op("add.s", {partial, carry});
    if (chosen == 2) {
      const Name kept = op("and.b", {op("or.b", {a, b}), op("not.b", {sum})});
      return {.limb = sum, .carry = topBit(op("or.b", {op("and.b", {a, b}), kept}))};
    }
    if (carry == "0") {
      if (chosen != 3 || width_ == 64) return {.limb = sum, .carry = bitOf(carryOf(sum, a, b))};
      return {.limb = sum, .carry = op("neg.s", {op("set.lt.u32.u", {sum, a})})};
    }
    const Name first = chosen == 3 ? below(sum, a) : carryOf(partial, a, b);
    if (chosen != 3) return {.limb = sum, .carry = eitherBit(first, carryOf(sum, partial, carry))};
    return {.limb = sum,
            .carry = eitherBit(first, logic("and.pred", {test("eq", {sum, a}), test("ne", {carry, "0"})}))};
  }

  Column subtractLimbs(const Name& a, const Name& b, const Name& borrow) {
    const uint64_t chosen = style(6);
    if (chosen < 2 && width_ == 32) {
      const auto [low, high] = halves(wide("sub.s64", {wide("sub.s64", {widen(a), widen(b)}), widen(borrow)}));
      return {.limb = low, .carry = chosen == 0 ? op("and.b", {high, "1"}) : topBit(high)};
    }
    const Name partial = op("sub.s", {a, b});
    const Name rest = borrow == "0" ? partial : op("sub.s", {partial, borrow});
    if (chosen == 2) {
      const Name kept = op("and.b", {op("not.b", {op("xor.b", {a, b})}), rest});
      return {.limb = rest, .carry = topBit(op("or.b", {op("and.b", {op("not.b", {a}), b}), kept}))};
    }
    const Name first = random_.oneIn(3) ? below(a, partial) : below(a, b);
    if (borrow == "0") return {.limb = rest, .carry = bitOf(first)};
    const Name second =
        chosen == 3 ? logic("and.pred", {test("eq", {a, b}), test("ne", {borrow, "0"})}) : below(partial, borrow);
    return {.limb = rest, .carry = eitherBit(first, second)};
  }

  // a * b + c + carry
  Column multiplyLimbs(const Name& a, const Name& b, const Name& c, const Name& carry) {
    if (width_ == 32 && style(3) != 0) {
      const Name product = random_.oneIn(3) ? wide("mul.lo.s64", {widen(a), widen(b)}) : wide("mul.wide.u32", {a, b});
      return halves(wide("add.s64", {wide("add.s64", {product, widen(c)}), widen(carry)}));
    }
    Column column{.limb = op("mul.lo.s", {a, b}), .carry = op("mul.hi.u", {a, b})};
    for (const Name& addend : {c, carry}) {
      if (addend == "0") continue;
      const Name sum = op("add.s", {column.limb, addend});
      column = {.limb = sum, .carry = stepIf(carryOf(sum, column.limb, addend), column.carry, false)};
    }
    return column;
  }

  // Code between the links of a chain may use the flag too, but not the other way round.
  Names chain(const Names& x, const Names& y, bool subtracts) {
    const std::string name = subtracts ? "sub" : "add";
    Names result;
    for (size_t index = 0; index < x.size(); ++index) {
      result.push_back(op(name + (index == 0 ? ".cc.u" : "c.cc.u"), {x[index], y[index]}));
      if (random_.oneIn(12)) observe({addLimbs(x[index], y[index], "0").carry});
    }
    const Name last = op(name + "c.u", {"0", "0"});
    result.push_back(subtracts ? op("and.b", {last, "1"}) : last);
    return result;
  }

  // One limb longer than its operands: the last is the carry or the borrow.
  Names sum(const Names& x, const Names& y, bool subtracts) {
    if (random_.oneIn(6) && (width_ == 32 || !builder_.isOld())) return chain(x, y, subtracts);
    Names result;
    Name carry = random_.oneIn(8) ? op("and.b", {builder_.value(kind_), random_.pick({"1", "1", "3"})}) : "0";
    for (size_t index = 0; index < x.size(); ++index) {
      const Column column = subtracts ? subtractLimbs(x[index], y[index], carry) : addLimbs(x[index], y[index], carry);
      result.push_back(column.limb);
      carry = column.carry;
      if (random_.oneIn(12)) observe({random_.oneIn(2) ? carry : column.limb});
    }
    result.push_back(carry);
    return result;
  }

  Names product(const Names& x, const Names& y) {
    const size_t rows = random_.between(1, std::min<size_t>(y.size(), 6 / x.size()));
    Names result(x.size(), "0");
    for (size_t row = 0; row < rows; ++row) {
      Name carry = "0";
      for (size_t index = 0; index < x.size(); ++index) {
        const Column column = multiplyLimbs(x[index], y[row], result[row + index], carry);
        result[row + index] = column.limb;
        carry = column.carry;
      }
      result.push_back(carry);
    }
    return result;
  }

  // x - y, unless that is negative.
  Names reduce(const Names& x, const Names& y) {
    Names result = sum(x, y, true);
    const Name borrow = result.back();
    result.pop_back();
    if (random_.oneIn(3)) {
      const Name mask = op("neg.s", {borrow});
      Names masked;
      for (const Name& limb : y) masked.push_back(op("and.b", {limb, mask}));
      return sum(result, masked, false);
    }
    const Name keeps = test("ne", {borrow, "0"});
    for (size_t index = 0; index < x.size(); ++index) result[index] = op("selp.b", {x[index], result[index], keeps});
    return result;
  }

  Names compareNumbers(const Names& x, const Names& y) {
    Name less = below(x[0], y[0]);
    for (size_t index = 1; index < x.size(); ++index) {
      less = logic("or.pred", {below(x[index], y[index]), logic("and.pred", {test("eq", {x[index], y[index]}), less})});
    }
    Names result = x;
    result[0] = stepIf(less, x[0], random_.oneIn(2));
    return result;
  }

  // x - y if that is not negative, behind a comparison that leaves at the first limb that differs.
  Names reduceAfterEarlyExits(const Names& x, const Names& y) {
    Names result;
    for (const Name& limb : x) result.push_back(variable(limb));
    const Name subtract = builder_.newLabel();
    const Name done = builder_.newLabel();
    // What a skipped block computes must not be offered to later code.
    const Name condition = builder_.declare(Kind::Pred);
    const auto leaveIf = [&](std::string_view comparison, size_t index, const Name& label) {
      builder_.emit(typed(fmt::format("setp.{}.u", comparison)), {condition, x[index], y[index]});
      builder_.emit(fmt::format("@{}{} bra", random_.oneIn(16) ? "!" : "", condition), {label});
    };
    for (size_t index = x.size(); index-- > 0;) {
      const bool lessFirst = style(2) == 0;
      leaveIf(lessFirst ? "lt" : "gt", index, lessFirst ? done : subtract);
      leaveIf(random_.oneIn(2) ? "ne" : lessFirst ? "gt" : "lt", index, lessFirst ? subtract : done);
      if (random_.oneIn(2)) builder_.emit(typed("mov.b"), {result[index], y[random_.oneIn(8) ? 0 : index]});
    }
    if (random_.oneIn(3)) builder_.emit("bra.uni", {done});
    builder_.place(subtract);
    for (size_t index = 0; index < x.size(); ++index) {
      builder_.emit(typed("sub.s"), {result[index], x[index], y[index]});
    }
    builder_.place(done);
    return result;
  }

  // One limb longer than its operand.
  Names shiftLeft(const Names& x) {
    const uint64_t count = random_.oneIn(2) ? 1 : random_.between(1, width_ - 1);
    Names result{op("shl.b", {x[0], std::to_string(count)})};
    for (size_t index = 0; index < x.size(); ++index) {
      result.push_back(op("shr.u", {x[index], std::to_string(width_ - count)}));
      if (index + 1 < x.size()) {
        result.back() = op("or.b", {result.back(), op("shl.b", {x[index + 1], std::to_string(count)})});
      }
    }
    return result;
  }

  // Each limb on its own, as in small fields.
  Names lanes(Names x, const Names& y) {
    const uint64_t chosen = random_.below(width_ == 32 ? 4 : 2);
    const Name signs = random_.pick({"cvt.u64.u32", "cvt.s64.s32"});
    const Name hoisted = chosen == 2 ? wide(signs, {builder_.value(Kind::B32)}) : "";
    for (size_t index = 0; index < x.size(); ++index) {
      const Name limb = x[index];
      if (chosen == 0) {
        const Name total = op("add.s", {limb, y[index]});
        x[index] = op(random_.pick({"min.u", "min.u", "max.u", "min.s"}), {total, limb});
      }
      if (chosen == 1) {
        x[index] = sum({op("mul.lo.s", {limb, y[index]}), op("mul.hi.s", {limb, y[index]})}, {y[0], limb}, false)[1];
      }
      if (chosen == 2) {
        x[index] = variable(limb);
        builder_.loop([&] {
          const Name product =
              wide("mul.lo.s64", {wide(random_.oneIn(8) ? "cvt.s64.s32" : signs, {x[index]}), hoisted});
          builder_.emit("mov.b32", {x[index], halves(product).carry});
        });
      }
      if (chosen == 3) {
        const Name product = wide("mul.wide.u32", {limb, y[index]});
        const Name multiple =
            wide("mul.wide.u32", {op("mul.lo.s", {halves(product).limb, "0x88000001"}), "0x78000001"});
        const Name borrows = logic("setp.lt.u64", {product, multiple});
        x[index] = stepIf(borrows, halves(wide("sub.s64", {product, multiple})).carry, false);
      }
    }
    return x;
  }

  Names shiftRight(Names x) {
    const uint64_t count = random_.between(1, width_ - 1);
    for (size_t index = 0; index < x.size(); ++index) {
      x[index] = op(random_.oneIn(12) ? "shr.s" : "shr.u", {x[index], std::to_string(count)});
      if (index + 1 == x.size()) break;
      x[index] = op("or.b", {x[index], op("shl.b", {x[index + 1], std::to_string(width_ - count)})});
    }
    return x;
  }

  // The low two limbs of x + y or x - y, with the carry as a condition.
  Names shortSum(Names x, const Names& y, bool subtracts) {
    const Name low = op(subtracts ? "sub.s" : "add.s", {x[0], y[0]});
    const Name carries = subtracts ? below(x[0], y[0]) : carryOf(low, x[0], y[0]);
    const Name high = op(subtracts ? "sub.s" : "add.s", {x.back(), y.back()});
    x.back() = stepIf(carries, high, subtracts != random_.oneIn(8));
    if (x.size() > 1) x[0] = low;
    return x;
  }

  // At least as long as x.
  Names step(const Names& x, const Names& y) {
    Names result;
    switch (random_.below(14)) {
      case 0:
      case 1: result = product(x, random_.oneIn(4) ? x : y); break;
      case 2: result = reduce(x, y); break;
      case 3: result = compareNumbers(x, y); break;
      case 4: result = shortSum(x, y, random_.oneIn(2)); break;
      case 5: result = shiftRight(sum(x, y, false)); break;
      case 6: result = reduceAfterEarlyExits(x, y); break;
      case 7: {
        Names longer = y;
        longer.push_back(y[0]);
        const Names shifted = shiftLeft(x);
        result = sum(shifted, longer, random_.oneIn(4));
        break;
      }
      case 8: result = lanes(x, y); break;
      default: result = sum(x, y, random_.oneIn(2));
    }
    if (!random_.oneIn(3)) return result;
    const auto first = result.begin() + static_cast<ptrdiff_t>(random_.below(result.size() - x.size() + 1));
    return step({first, first + std::ssize(x)}, y);
  }

  ProgramBuilder& builder_;
  equivalence::Random& random_;
  unsigned width_ = random_.oneIn(2) ? 32 : 64;
  Kind kind_ = kindOfWidth(width_);
  uint64_t style_ = random_.bits();
};

}  // namespace

void addCarryIdiom(ProgramBuilder& builder) { Arithmetic(builder).addIdiom(); }

}  // namespace ptxopt::tests
