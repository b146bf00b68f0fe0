#include "passes/carry/algebra.h"

#include <boost/container_hash/hash.hpp>
#include <cstdlib>
#include <ranges>

namespace ptxopt::passes::carry {
namespace {

constexpr size_t kMaxTerms = 400;
constexpr int32_t kMaxCoefficient = 64;
// Bounds on the search for a sharp range, which would otherwise be quadratic in the length of a sum.
constexpr unsigned kMaxRangeDepth = 80;
constexpr size_t kMaxRelatedCarries = 16;

bool isLarge(const Form& form) {
  return form.terms.size() > kMaxTerms ||
         std::ranges::any_of(form.terms, [](const Term& term) { return std::abs(term.coefficient) > kMaxCoefficient; });
}

}  // namespace

Sum& Sum::add(const Sum& other, int32_t factor) {
  low.add(other.low, factor);
  high.add(other.high, factor);
  range = range + other.range.times(factor);
  return *this;
}

size_t Algebra::ApplicationHash::operator()(const Application& application) const {
  return boost::hash_value(std::tuple(application.operation, application.a, application.b, application.c));
}

Algebra::Algebra(unsigned wordBits) : wordBits_(wordBits) { constant(0); }

Word Algebra::constant(uint64_t value) { return split(Sum::of(static_cast<int64_t>(value & allOnes()))).first; }

Word Algebra::input(uint64_t max) {
  return apply({.operation = Operation::Input, .a = static_cast<uint32_t>(atoms_.size())},
               {0, std::min(max, allOnes())});
}

Word Algebra::complement(Word word) {
  const auto value = constantOf(word);
  return value ? constant(~*value) : Word{word.id ^ 1};
}

Word Algebra::apply(const Application& application, Range range) {
  if (range.isConstant()) return constant(static_cast<uint64_t>(range.min));
  const auto [entry, isNew] = atomIds_.try_emplace(application, static_cast<AtomId>(atoms_.size()));
  const AtomId atom = entry->second;
  if (isNew) {
    atoms_.push_back({.application = application, .range = range});
    atoms_.back().column = split({.low = Form::of(atom), .range = range}).first.column();
  }
  return {2 * atoms_[atom].column};
}

std::optional<Word> Algebra::find(const Application& application) const {
  const auto found = atomIds_.find(application);
  return found == atomIds_.end() ? std::nullopt : std::optional(Word{2 * atoms_[found->second].column});
}

Sum Algebra::product(Word a, Word b) {
  if (b < a) std::swap(a, b);
  const Range range{rangeOf(a).min * rangeOf(b).min, rangeOf(a).max * rangeOf(b).max};
  if (range.isConstant()) {
    return {.low = {.constant = static_cast<int64_t>(range.min & allOnes())},
            .high = {.constant = static_cast<int64_t>(range.min >> wordBits_)},
            .range = range};
  }
  if (constantOf(a) == 1U) return valueOf(b);
  if (constantOf(b) == 1U) return valueOf(a);
  const Application application{.operation = Operation::Product, .a = a.id, .b = b.id};
  const auto [entry, isNew] = atomIds_.try_emplace(application, static_cast<AtomId>(atoms_.size()));
  if (isNew) atoms_.push_back({.application = application, .range = range});
  Sum product{.low = Form::of(entry->second), .range = range};
  // Montgomery's (x * K) * P, where K * P is 1 modulo B, has x for its low word.
  const auto low = constantOf(a) ? undoneBy(b, a) : undoneBy(a, b);
  if (!low) return product;
  Sum known = valueOf(*low);
  known.high.add(split(std::move(product)).second.low);
  known.range = range;
  return known;
}

// The x for which `multiple` is the low word of x * K, if K is the inverse of the constant `factor`.
std::optional<Word> Algebra::undoneBy(Word multiple, Word factor) const {
  const Form& sum = *columns_[multiple.column()].sum;
  const auto constant = constantOf(factor);
  // All ones is its own inverse, and is then rather a higher word of a modulus.
  if (!constant || constant == allOnes() || multiple.isComplement() || sum.isConstant() || isCarry(sum.lead().atom)) {
    return std::nullopt;
  }
  const Application& inner = application(sum.lead().atom);
  if (inner.operation != Operation::Product || sum != Form::of(sum.lead().atom)) return std::nullopt;
  for (const auto& [word, other] : {std::pair(inner.a, inner.b), {inner.b, inner.a}}) {
    if (((constantOf({other}).value_or(0) * *constant) & allOnes()) == 1) return Word{word};
  }
  return std::nullopt;
}

Sum Algebra::valueOf(Word word) const {
  const Column& column = columns_[word.column()];
  Sum sum{.low = *column.sum, .high = column.carry, .range = rangeOf(word)};
  if (word.isComplement()) {
    sum.low.negate();
    sum.low.constant += base() - 1;
  } else {
    sum.high.negate();
  }
  return sum;
}

Sum Algebra::valueOf(Bit bit) const {
  const Sum digit = valueOf(Word{2 * bit.column()});
  Sum sum = bit.isNegation() ? Sum::of(1).add(digit, -1) : digit;
  sum.range = sum.range & Range{0, 1};
  return sum;
}

// Both steps rest on floor((N + B * Q) / B) = Q + floor(N / B). Since a digit enters later sums as N - B * carry(N),
// the carries of partial sums cancel, and only the carry of the whole column is left.
std::pair<Word, Sum> Algebra::split(Sum sum) {
  // floor(F / B) = -floor((B - 1 - F) / B), and the digit is the complement. This gives `b > ~a` the column of a + b.
  const bool isComplement = !sum.low.isConstant() && sum.low.lead().coefficient < 0;
  if (isComplement) sum = Sum::of(base() - 1).add(sum, -1);
  sum.high.constant += sum.low.constant >> wordBits_;
  sum.low.constant &= base() - 1;

  const auto [entry, isNew] = columnIds_.try_emplace(std::move(sum.low), static_cast<ColumnId>(columns_.size()));
  if (isNew) addColumn(entry->first, sum.high, sum.range);
  const ColumnId id = entry->second;

  Sum carry{.low = std::move(sum.high)};
  carry.low.add(columns_[id].carry);
  carry.range = sum.range.shiftedRight(wordBits_);
  if (!carry.range.isConstant()) carry.range = carry.range & rangeOf(carry.low);
  overgrown_ = overgrown_ || isLarge(carry.low);
  if (isComplement) {
    carry.low.negate();
    carry.range = carry.range.times(-1);
  }
  const Word digit{(2 * id) + (isComplement ? 1 : 0)};
  const auto value = entry->first.isConstant() ? std::nullopt : constantOf(digit);
  return {value ? constant(*value) : digit, std::move(carry)};
}

// `wholeRange` is that of sum + B * high.
void Algebra::addColumn(const Form& sum, const Form& high, Range wholeRange) {
  overgrown_ = overgrown_ || isLarge(sum);
  const auto id = static_cast<ColumnId>(columns_.size());
  Range range = rangeOf(sum);
  if (high.isConstant()) range = range & (wholeRange + Range{high.constant, high.constant}.times(-base()));
  Column& column = columns_.emplace_back(Column{.sum = &sum, .sumRange = range, .digitRange = {0, base() - 1}});

  const Range carryRange = range.shiftedRight(wordBits_);
  if (carryRange.isConstant()) {
    column.carry.constant = static_cast<int64_t>(carryRange.min);
    column.digitRange = range + carryRange.times(-base());
  } else if (range.isTwoValued()) {
    // N is kB - 1 or kB, so its carry is k - 1 or k. Borrows, sign words and masks resolve here.
    column.carry = sum;
    column.carry.constant += static_cast<int64_t>(carryRange.max - range.max);
    if (sum.lead().coefficient == 1) masks_[sum.lead().atom] = id;
  } else {
    column.carry = Form::of(kCarryAtom + id);
    Form wholeCarry = high;
    wholeCarry.add(column.carry);
    Range wholeCarryRange = wholeRange.shiftedRight(wordBits_);
    if (!wholeCarryRange.isConstant()) wholeCarryRange = wholeCarryRange & rangeOf(wholeCarry);
    if (wholeCarryRange.isConstant()) {
      column.carry = {.constant = static_cast<int64_t>(wholeCarryRange.min)};
      column.carry.add(high, -1);
    }
  }
  if (const Range whole = wholeRange.shiftedRight(wordBits_); whole.isConstant()) {
    column.digitRange = column.digitRange & (wholeRange + whole.times(-base()));
  }
}

Bit Algebra::bitOf(Sum sum) {
  sum.range = sum.range & Range{0, 1};
  if (sum.range.isConstant()) return sum.range.min == 1 ? kTrue : kFalse;
  if (sum.low.isConstant()) return (sum.low.constant & 1) != 0 ? kTrue : kFalse;
  if (sum.low.lead().coefficient < 0) return !bitOf(Sum::of(1).add(sum, -1));
  if (sum.high.isConstant()) learn(sum.low, sum.range + Range{sum.high.constant, sum.high.constant}.times(-base()));
  const Word digit = split(std::move(sum)).first;
  if (const auto value = constantOf(digit)) return *value == 1 ? kTrue : kFalse;
  Column& column = columns_[digit.column()];
  column.digitRange = column.digitRange & Range{0, 1};
  if (const Range range = column.sumRange & rangeOf(*column.sum); range.isTwoValued()) column.sumRange = range;
  return {digit.id};
}

// Keeps a range that was found by other means.
void Algebra::learn(const Form& form, const Range& range) {
  if (form.terms.size() < 2) return;
  const Range ofTerms = range + Range{-form.constant, -form.constant};
  for (const int32_t sign : {1, -1}) {
    Form terms;
    terms.add({.terms = form.terms}, sign);
    const auto [entry, isNew] = knownRanges_.try_emplace(std::move(terms), ofTerms.times(sign));
    entry->second = entry->second & ofTerms.times(sign);
  }
}

Range Algebra::plainRange(const Term& term) const {
  if (!isCarry(term.atom)) return atoms_[term.atom].range.times(term.coefficient);
  return columns_[sourceOfCarry(term.atom)].sumRange.shiftedRight(wordBits_).times(term.coefficient);
}

Range Algebra::rangeOf(const Form& form, unsigned depth) {
  Range range{form.constant, form.constant};
  if (form.terms.size() > 1 && form.terms.size() <= kMaxRelatedCarries && !isCarry(form.terms[0].atom)) {
    if (const auto known = knownRanges_.find({.terms = form.terms}); known != knownRanges_.end()) {
      return range + known->second;
    }
  }
  auto term = form.terms.begin();
  for (; term != form.terms.end() && !isCarry(term->atom); ++term) range = range + plainRange(*term);
  if (term == form.terms.end()) return range;
  if (term + 1 == form.terms.end()) return range + plainRange(*term);
  return range + rangeOfCarries({.terms = {term, form.terms.end()}}, depth);
}

// Carries out of overlapping sums are close to each other, which intervals miss. So write each as (N - digit) / B and
// let the columns cancel. That is how a * b + c + d is seen to fit in two limbs.
Range Algebra::rangeOfCarries(Form carries, unsigned depth) {
  if (const auto known = knownRanges_.find(carries); known != knownRanges_.end()) return known->second;
  Range range;
  for (const Term& term : carries.terms) range = range + plainRange(term);
  if (depth >= kMaxRangeDepth || carries.terms.size() > kMaxRelatedCarries || isLarge(carries)) return range;

  const auto [sums, digits] = expanded(carries);
  range = range & dividedByBase(rangeOf(sums, depth + 1) + digits);
  knownRanges_.emplace(std::move(carries), range);
  return range;
}

std::pair<Form, Range> Algebra::expanded(const Form& carries) const {
  std::pair<Form, Range> result;
  for (const Term& term : carries.terms) {
    result.first.add(*columns_[sourceOfCarry(term.atom)].sum, term.coefficient);
    result.second = result.second + Range{0, base() - 1}.times(-term.coefficient);
  }
  return result;
}

// Rounded inward, since the quotient is an integer.
Range Algebra::dividedByBase(const Range& range) const {
  return {(range.min + base() - 1) >> wordBits_, range.max >> wordBits_};
}

std::optional<ColumnId> Algebra::maskIn(const Form& form, unsigned depth) const {
  for (const Term& term : form.terms | std::views::reverse) {
    if (const auto mask = masks_.find(term.atom); mask != masks_.end()) return mask->second;
  }
  if (depth == 0 || form.isConstant() || !isCarry(form.lead().atom)) return std::nullopt;
  return maskIn(*columns_[sourceOfCarry(form.lead().atom)].sum, depth - 1);
}

// A mask is B * p - p, so p stands in two columns, and ranges would let it be 0 in one and 1 in the other.
Range Algebra::rangeByCases(const Form& form) {
  const Range whole = rangeOf(form);
  const auto mask = maskIn(form, 2);
  if (!mask) return whole;
  Form zero = *columns_[*mask].sum;
  zero.constant -= static_cast<int64_t>(columns_[*mask].sumRange.min);
  const Range first = rangeGiven(form, zero, 0);
  --zero.constant;
  const Range second = rangeGiven(form, zero, 0);
  return whole & Range{std::min(first.min, second.min), std::max(first.max, second.max)};
}

// The range of the form where `zero`, whose lead has the coefficient 1, is 0.
Range Algebra::rangeGiven(Form form, const Form& zero, unsigned depth) {
  const AtomId lead = zero.lead().atom;
  if (const auto term = std::ranges::find(form.terms, lead, &Term::atom); term != form.terms.end()) {
    form.add(zero, -term->coefficient);
  }
  const Range unaided = rangeOf(form);
  const auto firstCarry = std::ranges::find_if(form.terms, isCarry, &Term::atom);
  const Form carries{.terms = {firstCarry, form.terms.end()}};
  if (carries.isConstant() || carries.lead().atom < lead || depth >= kMaxRangeDepth ||
      carries.terms.size() > kMaxRelatedCarries || isLarge(carries)) {
    return unaided;
  }
  form.terms.erase(firstCarry, form.terms.end());
  const auto [sums, digits] = expanded(carries);
  return unaided & (rangeOf(form) + dividedByBase(rangeGiven(sums, zero, depth + 1) + digits));
}

Range Algebra::rangeOf(Word word) const {
  const Range& range = columns_[word.column()].digitRange;
  return word.isComplement() ? Range{base() - 1 - range.max, base() - 1 - range.min} : range;
}

std::optional<uint64_t> Algebra::constantOf(Word word) const {
  const Range range = rangeOf(word);
  return range.isConstant() ? std::optional(static_cast<uint64_t>(range.min)) : std::nullopt;
}

const Application* Algebra::applicationOf(ColumnId column) const {
  const Form& sum = *columns_[column].sum;
  if (sum.terms.size() != 1 || isCarry(sum.lead().atom)) return nullptr;
  const Atom& atom = atoms_[sum.lead().atom];
  return atom.column == column && atom.application.operation != Operation::Product ? &atom.application : nullptr;
}

const Application* Algebra::applicationOf(Word word, Operation operation) const {
  const Application* application = word.isComplement() ? nullptr : applicationOf(word.column());
  return application != nullptr && application->operation == operation ? application : nullptr;
}

}  // namespace ptxopt::passes::carry
