#include "passes/carry/lifter.h"

#include <ranges>

namespace ptxopt::passes::carry {

using ir::Comparison;
using ir::Modifier;
using ir::Opcode;
using ir::Operand;
using ir::Statement;

constexpr unsigned kMaxParityDepth = 3;

Lifter::Lifter(Algebra& algebra, bool expandsOnes)
    : algebra_(algebra),
      arithmetic_(algebra, expandsOnes),
      conditions_(algebra, arithmetic_),
      bitwise_(algebra, conditions_),
      shifts_(algebra, bitwise_) {}

Content Lifter::input(unsigned width, uint64_t max, uint64_t zeros) {
  if (width == 1) return {.bit = {algebra_.input(1).id}};
  max = std::min(max, maskOf(width));
  Content content{.words = {algebra_.input(std::min(max, ~zeros & algebra_.allOnes()))}};
  if (width == 64) content.words.push_back(algebra_.input(std::min(max, ~zeros) >> algebra_.wordBits()));
  return content;
}

void Lifter::prepare(const Code& code, std::vector<Content>& registers, Reading reading) {
  code_ = &code;
  registers_ = &registers;
  reading_ = reading;
  hints_ = reading == Reading::Literal ? Hints::none(code) : Hints::of(code);
}

size_t Lifter::run(const Code& code, std::vector<Content>& registers, Reading reading) {
  prepare(code, registers, reading);
  size_t count = 0;
  for (; count < code.statements.size() && !algebra_.isOvergrown(); ++count) lift(code.statements[count]);
  return count;
}

// Compilers often compute a sum twice, once for its carry, and that is no sharing.
void Lifter::noteAddends(const Number& addends, const Number& sum) {
  firstSums_.resize(algebra_.columnCount(), ir::kNone);
  for (size_t index = 0; index < sum.size(); ++index) {
    const Word word = addends[index];
    if (algebra_.applicationOf(word.column()) != nullptr || algebra_.rangeOf(word).max <= 1 ||
        algebra_.constantOf(word)) {
      continue;
    }
    ColumnId& first = firstSums_[word.column()];
    if (first == ir::kNone) first = sum[index].column();
    if (first != sum[index].column()) sharedAddends_.push_back(word);
  }
}

Number Lifter::read(const Statement& statement, size_t index) {
  const Operand& operand = statement.operands[index];
  const unsigned width = ir::bitWidth(statement.typeOf(operand));
  if (operand.isImmediate()) return arithmetic_.constant(operand.bits, wordsOf(width));
  const Number& words = (*registers_)[operand.id].words;
  return code_->widths[operand.id] == width ? words : narrowed(words, width);
}

Bit Lifter::readBit(const Operand& operand) {
  if (operand.isImmediate()) return operand.bits != 0 ? kTrue : kFalse;
  const Bit bit = (*registers_)[operand.id].bit;
  return operand.negated ? !bit : bit;
}

void Lifter::write(const Operand& operand, Number words) {
  if (operand.isRegister()) (*registers_)[operand.id].words = narrowed(std::move(words), code_->widths[operand.id]);
}

void Lifter::writeBit(const Operand& operand, Bit bit) {
  if (operand.isRegister()) (*registers_)[operand.id].bit = bit;
}

Number Lifter::narrowed(Number words, unsigned width) {
  words.resize(wordsOf(width));
  return width < 32 ? masked(words, maskOf(width)) : words;
}

Number Lifter::extended(Number words, size_t size, bool isSigned) {
  words.resize(size, isSigned && size > words.size() ? bitwise_.signMask(words.back()) : Word{});
  return words;
}

void Lifter::lift(const Statement& statement) {
  const Operand& result = statement.operands[0];
  const size_t size = wordsOf(ir::bitWidth(statement.type()));
  if (statement.type() == ir::Type::Pred) return writeBit(result, logicOnBits(statement));
  switch (statement.opcode()) {
    case Opcode::Mov: return move(statement);
    case Opcode::Cvt: return write(result, convert(statement));
    case Opcode::Add:
    case Opcode::Addc: return write(result, add(statement, read(statement, 1), 1, read(statement, 2)));
    case Opcode::Sub:
      if (const auto negative =
              statement.has(Modifier::Cc) ? std::nullopt : multipleOf(statement.operands[2], ~uint64_t{0})) {
        return write(result, add(statement, read(statement, 1), 1, *negative));
      }
      [[fallthrough]];
    case Opcode::Subc: return write(result, add(statement, read(statement, 1), -1, read(statement, 2)));
    case Opcode::Neg:
      if (auto negative = multipleOf(statement.operands[1], ~uint64_t{0})) return write(result, std::move(*negative));
      return write(result, add(statement, Number(size), -1, read(statement, 1)));
    case Opcode::Mul: return write(result, multiply(statement));
    case Opcode::Mad:
    case Opcode::Madc: return write(result, add(statement, multiply(statement), 1, read(statement, 3)));
    case Opcode::Shl:
    case Opcode::Shr:
    case Opcode::Shf:
    case Opcode::Bfe: return write(result, shift(statement));
    case Opcode::Bfi: return write(result, insert(statement));
    case Opcode::Selp: return write(result, select(statement));
    case Opcode::Min:
    case Opcode::Max: return write(result, extreme(statement));
    case Opcode::Set:
      return write(result, {bitwise_.select(combined(statement, compare(statement)), algebra_.complement({}), {})});
    case Opcode::Setp: {
      const Bit comparison = compare(statement);
      if (statement.slot(0).size() == 2) writeBit(statement.operands[1], combined(statement, !comparison));
      return writeBit(result, combined(statement, comparison));
    }
    default: return write(result, logic(statement));
  }
}

// A register that is wider than the type is filled by the type's sign.
Number Lifter::convert(const Statement& statement) {
  const unsigned width = ir::bitWidth(statement.type());
  const Number source = extended(read(statement, 1), wordsOf(width), ir::isSigned(statement.mnemonic->sourceType));
  return extended(narrowed(source, width), wordsOf(code_->widths[statement.operands[0].id]),
                  ir::isSigned(statement.type()));
}

void Lifter::move(const Statement& statement) {
  const ir::Operands& operands = statement.operands;
  if (operands[0].braced) {
    const Number whole = read(statement, 2);
    write(operands[0], {whole[0]});
    write(operands[1], {whole[1]});
  } else {
    write(operands[0], operands[1].braced ? Number{read(statement, 1)[0], read(statement, 2)[0]} : read(statement, 1));
  }
}

Number Lifter::asAddend(Number words) {
  for (Word& word : words) {
    if (reading_ == Reading::Scaled) word = shifts_.asMultiple(word);
  }
  return words;
}

Number Lifter::add(const Statement& statement, Number a, int32_t sign, Number b) {
  for (Number* addend : {&a, &b}) {
    addsShifts_ = addsShifts_ || std::ranges::any_of(*addend, [&](Word word) { return shifts_.isShifted(word); });
    *addend = asAddend(std::move(*addend));
  }
  // Cut to 16 bits, a mask is no longer linear, but it still has two values.
  if (const auto choice = ir::bitWidth(statement.type()) == 16
                              ? bitwise_.asTwoValued(algebra_.constantOf(a[0]) ? b[0] : a[0])
                              : std::nullopt;
      choice && (algebra_.constantOf(a[0]) || algebra_.constantOf(b[0]))) {
    const auto given = [&](Word value) {
      return algebra_.constantOf(a[0]) ? arithmetic_.add(a, sign, {value}) : arithmetic_.add({value}, sign, b);
    };
    return select(choice->condition, given(choice->ifTrue), given(choice->ifFalse));
  }
  Sum carry = statement.mnemonic->readsCarry ? carry_ : Sum();
  Number result = arithmetic_.add(a, sign, b, carry);
  if (statement.mnemonic->writesCarry) carry_ = std::move(carry);
  noteAddends(a, result);
  noteAddends(b, result);
  const Range& range = algebra_.column(result[0].column()).sumRange;
  const bool isNew = result[0].column() > std::max(a[0], b[0]).column();
  if (!statement.mnemonic->readsCarry && range.max - range.min <= 4 && isNew) {
    addends_.emplace(result[0].column(), std::array{result[0], a[0], b[0]});
  }
  return result;
}

// Beside mul.hi m, P, LLVM computes the low half as a shift or a negation, or with m = t * K as t * (K * P).
// Multiplication modulo a power of two is associative, so the low half of m * P is the same number, and it is the one
// that sums are made of.
std::optional<Number> Lifter::multipleOf(const Operand& operand, uint64_t factor) {
  if (!operand.isRegister()) return std::nullopt;
  const size_t size = (*registers_)[operand.id].words.size();
  const auto found =
      hints_.lowHalf({.base = operand.id, .factor = factor}, algebra_.wordBits() * static_cast<unsigned>(size));
  if (!found) return std::nullopt;
  const auto& [base, factors] = *found;
  const Number multiple =
      arithmetic_.multiply((*registers_)[base].words, arithmetic_.constant(factors.first, size), size);
  return arithmetic_.multiply(multiple, arithmetic_.constant(factors.second, size), size);
}

Number Lifter::multiply(const Statement& statement) {
  const Number a = read(statement, 1);
  const Number b = read(statement, 2);
  const size_t size = a.size();
  if (statement.has(Modifier::Lo)) {
    // p * x  =>  p ? x : 0
    for (const auto& [bit, other] : {std::pair(a, b), std::pair(b, a)}) {
      const bool isBit =
          algebra_.rangeOf(bit[0]).max == 1 && (size == 1 || bit[1] == Word{}) && !statement.has(Modifier::Cc);
      if (isBit && reading_ != Reading::Literal) {
        return select(algebra_.bitOf(algebra_.valueOf(bit[0])), other, Number(size));
      }
    }
    for (const size_t variable : {1U, 2U}) {
      const Operand& other = statement.operands[3 - variable];
      if (!other.isImmediate()) continue;
      if (auto restored = multipleOf(statement.operands[variable], other.bits)) return std::move(*restored);
    }
    return arithmetic_.multiply(a, b, size);
  }
  Number product = arithmetic_.multiply(a, b, 2 * size);
  if (statement.has(Modifier::Wide)) return product;
  Number high(product.begin() + static_cast<ptrdiff_t>(size), product.end());
  if (!ir::isSigned(statement.type())) return high;
  // Read as unsigned, a negative factor is too large by 2^width, and the high half too large by the other factor.
  for (const auto& [factor, other] : {std::pair(a, b), std::pair(b, a)}) {
    high = arithmetic_.add(high, -1, combine(Operation::And, other, Number(size, bitwise_.signMask(factor.back()))));
  }
  return high;
}

// Where only the lowest bit of a sum of two borrows is used, LLVM 14 gives them either sign.
std::optional<Bit> Lifter::parityOf(Word word, unsigned depth) {
  const auto isOdd = [&](Word constant) { return (algebra_.rangeOf(constant).min & 1) != 0 ? kTrue : kFalse; };
  if (const auto choice = bitwise_.asTwoValued(word)) {
    return conditions_.choose(choice->condition, isOdd(choice->ifTrue), isOdd(choice->ifFalse));
  }
  if (algebra_.constantOf(word)) return isOdd(word);
  const auto addends = addends_.find(word.column());
  if (addends == addends_.end() || depth == kMaxParityDepth) return std::nullopt;
  const auto [sum, first, second] = addends->second;
  const auto firstBit = parityOf(first, depth + 1);
  const auto secondBit = parityOf(second, depth + 1);
  if (!firstBit || !secondBit) return std::nullopt;
  const Bit parity = conditions_.differ(*firstBit, *secondBit);
  return word == sum ? parity : !parity;
}

Number Lifter::logic(const Statement& statement) {
  Number result = read(statement, 1);
  if (statement.is(Opcode::Not)) {
    for (Word& word : result) word = algebra_.complement(word);
    return result;
  }
  Operation operation = statement.is(Opcode::And) ? Operation::And : Operation::Or;
  if (statement.is(Opcode::Xor)) operation = Operation::Xor;
  if (operation == Operation::And && statement.operands[2].isImmediate(1)) {
    if (const auto bit = parityOf(result[0])) return select(*bit, read(statement, 2), Number(result.size()));
  }
  return combine(operation, result, read(statement, 2));
}

Number Lifter::combine(Operation operation, Number a, const Number& b) {
  for (size_t index = 0; index < a.size(); ++index) a[index] = bitwise_.combine(operation, a[index], b[index]);
  return a;
}

Number Lifter::masked(const Number& words, uint64_t mask) {
  return combine(Operation::And, words, arithmetic_.constant(mask, words.size()));
}

Bit Lifter::logicOnBits(const Statement& statement) {
  const Bit a = readBit(statement.operands[1]);
  switch (statement.opcode()) {
    case Opcode::And: return conditions_.both(a, readBit(statement.operands[2]));
    case Opcode::Or: return conditions_.either(a, readBit(statement.operands[2]));
    case Opcode::Xor: return conditions_.differ(a, readBit(statement.operands[2]));
    case Opcode::Not: return !a;
    // No such instruction exists, but it is what a guarded write to a predicate does.
    case Opcode::Selp: return conditions_.choose(readBit(statement.operands[3]), a, readBit(statement.operands[2]));
    default: return a;
  }
}

Number Lifter::shift(const Statement& statement) {
  Number words = read(statement, 1);
  const unsigned wordBits = algebra_.wordBits();
  const uint64_t count = statement.operands[statement.is(Opcode::Shf) ? 3 : 2].bits;
  if (statement.is(Opcode::Shf)) {
    const auto bits =
        static_cast<unsigned>(statement.has(Modifier::Wrap) ? count % wordBits : std::min<uint64_t>(count, wordBits));
    return {bitwise_.funnel(words[0], read(statement, 2)[0], statement.has(Modifier::Left) ? wordBits - bits : bits)};
  }
  if (statement.is(Opcode::Shl)) return shifts_.left(words, count);
  words = shifts_.right(words, count, ir::isSigned(statement.type()));
  return statement.is(Opcode::Bfe) ? masked(words, ir::lowMask(static_cast<unsigned>(statement.operands[3].bits)))
                                   : words;
}

Number Lifter::insert(const Statement& statement) {
  const uint64_t start = statement.operands[3].bits;
  const uint64_t field = start < 64 ? ir::lowMask(static_cast<unsigned>(statement.operands[4].bits)) << start : 0;
  return combine(Operation::Or, masked(shifts_.left(read(statement, 1), start), field),
                 masked(read(statement, 2), ~field));
}

Number Lifter::select(Bit condition, const Number& ifTrue, const Number& ifFalse) {
  Number result;
  for (size_t index = 0; index < ifTrue.size(); ++index) {
    result.push_back(bitwise_.select(condition, ifTrue[index], ifFalse[index]));
  }
  return result;
}

// One of several selects on a predicate is rather a limb of a longer number, and is left as one.
Number Lifter::select(const Statement& statement) {
  const Operand& predicate = statement.operands[3];
  const Number ifTrue = read(statement, 1);
  const Number ifFalse = read(statement, 2);
  const bool isAlone = predicate.isRegister() && hints_.selectCounts[predicate.id] == 1;
  return isAlone ? selectOrStep(readBit(predicate), ifTrue, ifFalse) : select(readBit(predicate), ifTrue, ifFalse);
}

// LLVM spells x >= P ? x - P : x as min(x - P, x).
Number Lifter::extreme(const Statement& statement) {
  const Number a = read(statement, 1);
  const Number b = read(statement, 2);
  // With the newer on the left, the compare is the carry of the sum that made it.
  const auto& [older, newer] = std::minmax(a, b);
  const Bit isLess = conditions_.less(newer, older);
  return selectOrStep(statement.is(Opcode::Min) ? isLess : !isLess, newer, older);
}

// p ? x + K : x  =>  x + (p ? K : 0), if that is linear in p.
Number Lifter::selectOrStep(Bit condition, const Number& ifTrue, const Number& ifFalse) {
  Number plain = select(condition, ifTrue, ifFalse);
  if (arithmetic_.constantOf(ifTrue) || arithmetic_.constantOf(ifFalse)) return plain;
  const Number step = arithmetic_.add(ifTrue, -1, ifFalse);
  const bool isLinear = std::ranges::all_of(step, [&](Word word) {
    const auto value = algebra_.constantOf(word);
    return value && (*value <= 1 || *value == algebra_.allOnes());
  });
  if (!isLinear) return plain;
  // Adding to the older arm leaves the newer one unused.
  if (ifTrue < ifFalse) return arithmetic_.add(ifTrue, -1, select(!condition, step, Number(step.size())));
  return arithmetic_.add(ifFalse, 1, select(condition, step, Number(step.size())));
}

Bit Lifter::isEqual(const Statement& statement) {
  const size_t first = statement.slot(0).size();
  Number a = asAddend(read(statement, first));
  Number b = asAddend(read(statement, first + 1));
  if (a.size() == 1) {
    const auto [older, newer] = std::minmax(a[0], b[0]);
    if (const auto known = algebra_.find({.operation = Operation::Equal, .a = older.id, .b = newer.id})) {
      return {known->id};
    }
  }
  if (arithmetic_.constantOf(b) == 0U) {
    // t != 0 is the carry of t + -t, which is all that LLVM leaves of a Montgomery row's lowest limb.
    if (const auto negative = multipleOf(statement.operands[first], ~uint64_t{0})) {
      Sum carry;
      arithmetic_.add(a, 1, *negative, carry);
      return !algebra_.bitOf(std::move(carry));
    }
  }
  Bit equal = kTrue;
  for (size_t index = 0; index < a.size(); ++index) {
    const auto same = bitwise_.areEqual(a[index], b[index]);
    if (!same) continue;
    equal = conditions_.both(equal, *same);
    a[index] = b[index] = {};
  }
  return conditions_.both(equal, conditions_.equal(a, b));
}

Bit Lifter::compare(const Statement& statement) {
  const Comparison comparison = statement.mnemonic->comparison;
  if (comparison == Comparison::Eq || comparison == Comparison::Ne) {
    return comparison == Comparison::Eq ? isEqual(statement) : !isEqual(statement);
  }
  const size_t first = statement.slot(0).size();
  const bool isStrict = comparison == Comparison::Lt || comparison == Comparison::Gt;
  const bool isBelow = comparison == Comparison::Lt || comparison == Comparison::Le;
  if (ir::isSigned(statement.mnemonic->slotType(1))) {
    const Word sign = bitwise_.funnel(read(statement, first).back(), {}, algebra_.wordBits() - 1);
    const Bit isNegative = algebra_.bitOf(algebra_.valueOf(sign));
    return isBelow ? isNegative : !isNegative;
  }
  const Number a = asAddend(read(statement, first));
  const Number b = asAddend(read(statement, first + 1));
  const Bit less = isBelow == isStrict ? conditions_.less(a, b) : conditions_.less(b, a);
  return isStrict ? less : !less;
}

Bit Lifter::combined(const Statement& statement, Bit comparison) {
  if (statement.slot(3).empty()) return comparison;
  const Bit other = readBit(statement.operands.back());
  if (statement.has(Modifier::And)) return conditions_.both(comparison, other);
  return statement.has(Modifier::Or) ? conditions_.either(comparison, other) : conditions_.differ(comparison, other);
}

}  // namespace ptxopt::passes::carry
