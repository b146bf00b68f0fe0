#include "ir/addresses.h"

#include <algorithm>

namespace ptxopt::ir {
namespace {

constexpr unsigned kDeepest = 48;
constexpr unsigned kWindowTrailingZeros = 12;
// Real offsets are far smaller. The limit keeps sums of them from overflowing.
constexpr int64_t kLargestOffset = int64_t{1} << 61;

int64_t multiplyAdd(int64_t sum, int64_t a, int64_t b, unsigned width) {
  return signExtend(static_cast<uint64_t>(sum) + (static_cast<uint64_t>(a) * static_cast<uint64_t>(b)), width);
}

unsigned trailingZerosOf(int64_t number) {
  return static_cast<unsigned>(std::countr_zero(static_cast<uint64_t>(number)));
}

LinearForm offsetBy(LinearForm form, int64_t offset, unsigned width = 64) {
  form.constant = multiplyAdd(form.constant, offset, 1, width);
  return form;
}

}  // namespace

int64_t LinearForm::factorOf(AtomId atom) const {
  const auto found = std::ranges::find(summands, atom, &Summand::atom);
  return found == summands.end() ? 0 : found->factor;
}

std::optional<LinearForm> LinearForm::plus(const LinearForm& other, int64_t factor, unsigned width) const {
  LinearForm sum{.constant = multiplyAdd(constant, other.constant, factor, width)};
  auto mine = summands.begin();
  auto theirs = other.summands.begin();
  while (mine != summands.end() || theirs != other.summands.end()) {
    const AtomId atom =
        std::min(mine == summands.end() ? kNone : mine->atom, theirs == other.summands.end() ? kNone : theirs->atom);
    const int64_t a = mine != summands.end() && mine->atom == atom ? (mine++)->factor : 0;
    const int64_t b = theirs != other.summands.end() && theirs->atom == atom ? (theirs++)->factor : 0;
    const int64_t total = multiplyAdd(a, b, factor, width);
    if (total == 0) continue;
    if (sum.summands.size() == kMostSummands) return std::nullopt;
    sum.summands.push_back({.atom = atom, .factor = total});
  }
  return sum;
}

bool Access::mayOverlap(const Access& other) const {
  if (space == other.space && address.summands == other.address.summands) {
    return begin() < other.end() && other.begin() < end();
  }
  if (isReadOnly || other.isReadOnly) return false;
  return space == other.space || space == Space::Generic || other.space == Space::Generic;
}

Access Addresses::accessAt(Position position) {
  const Statement& statement = function_.body[position];
  const size_t index = Access::addressIndex(statement);
  LinearForm address = formOf(position, index);
  // A 16-bit register wraps where its sum with an offset does not.
  const Operand& base = statement.operands[index];
  const bool isNarrow = base.isRegister() && bitWidth(function_.typeOf(base.id)) < 32;
  if (isNarrow || address.constant > kLargestOffset || address.constant < -kLargestOffset) address = unknown({});
  const Space space = statement.mnemonic->space;
  return {.position = position,
          .size = Access::sizeOf(statement),
          .space = space,
          .isStore = statement.is(Opcode::St),
          .isReadOnly = statement.has(Modifier::Nc) || statement.is(Opcode::Ldu) || space == Space::Const,
          .address = std::move(address)};
}

LinearForm Addresses::formOf(Position position, size_t index) {
  const Statement& statement = function_.body[position];
  const Operand& operand = statement.operands[index];
  if (operand.isImmediate()) {
    return {.constant = signExtend(operand.bits, operand.address ? 64 : bitWidth(statement.typeOf(operand)))};
  }
  if (operand.isSymbol()) {
    const Symbol& symbol = function_.symbols[operand.id];
    const bool isFixed = symbol.kind == Symbol::Kind::Variable || symbol.kind == Symbol::Kind::Special;
    if (isFixed) return offsetBy(symbolForm(symbol, operand.id), operand.offset());
    return unknown({});
  }
  const ValueId value = analyses_.values().operand(position, index);
  const LinearForm form = value == Values::kUndefined ? unknown({}) : formOf(value);
  return offsetBy(form, operand.offset(), std::min(64U, bitWidth(function_.typeOf(operand.id))));
}

LinearForm Addresses::symbolForm(const Symbol& symbol, SymbolId id) {
  if (symbol.kind == Symbol::Kind::Special) {
    return intern({.kind = Atom::Kind::Special, .max = largestOf(symbol)}, {id});
  }
  return intern({.kind = Atom::Kind::Address,
                 .variable = symbol.variable,
                 .trailingZeros = trailingZerosOf(std::max(symbol.variable->alignment, 1U))},
                {id});
}

LinearForm Addresses::formOf(ValueId id) {
  if (const auto found = forms_.find(id); found != forms_.end()) return found->second;
  const Statement* definition = analyses_.values().definition(id);
  std::optional<LinearForm> form;
  if (definition != nullptr && depth_ < kDeepest) {
    ++depth_;
    form = derive(id, *definition);
    --depth_;
  }
  if (!form) {
    const Known& known = analyses_.knownBits()[id];
    form = unknown({.value = id, .trailingZeros = known.trailingZeros(), .max = known.max});
  }
  return forms_[id] = *form;
}

LinearForm Addresses::unknown(const Atom& atom) {
  atoms_.push_back(atom);
  return {.summands = {{.atom = static_cast<AtomId>(atoms_.size() - 1), .factor = 1}}};
}

LinearForm Addresses::intern(const Atom& atom, std::array<int64_t, 3> marks) {
  const auto [found, isNew] = interned_.try_emplace({atom.kind, marks, atom.inner.summands});
  if (isNew) found->second = unknown(atom);
  return found->second;
}

std::optional<LinearForm> Addresses::derive(ValueId id, const Statement& definition) {
  const Mnemonic& mnemonic = *definition.mnemonic;
  const Value& value = analyses_.values()[id];
  const unsigned width = bitWidth(function_.typeOf(value.reg));
  if (!isInteger(mnemonic.type) || mnemonic.has(Modifier::Sat) || width < 16 || width > 64 ||
      width != bitWidth(mnemonic.slotType(0))) {
    return std::nullopt;
  }
  const auto in = [&](size_t index) { return formOf(value.position, index); };
  switch (mnemonic.opcode) {
    case Opcode::Mov: return isPlainMove(definition) ? LinearForm{}.plus(in(1), 1, width) : std::nullopt;
    case Opcode::Add: return in(1).plus(in(2), 1, width);
    case Opcode::Sub: return in(1).plus(in(2), -1, width);
    case Opcode::Neg: return LinearForm{}.plus(in(1), -1, width);
    case Opcode::Shl:
    case Opcode::Mul: return product(value.position);
    case Opcode::Mad: {
      const auto multiplied = product(value.position);
      return multiplied ? multiplied->plus(in(3), 1, width) : std::nullopt;
    }
    case Opcode::Or:
    case Opcode::Xor: return bitwise(value.position);
    case Opcode::Cvt:
      if (!isInteger(mnemonic.sourceType)) return std::nullopt;
      if (bitWidth(mnemonic.sourceType) >= width) return LinearForm{}.plus(in(1), 1, width);
      return extended(in(1), mnemonic.sourceType);
    case Opcode::Cvta: {
      const Atom window{.kind = Atom::Kind::Window, .space = mnemonic.space, .trailingZeros = kWindowTrailingZeros};
      return in(1).plus(intern(window, {static_cast<int64_t>(mnemonic.space)}), mnemonic.has(Modifier::To) ? -1 : 1,
                        width);
    }
    case Opcode::Ld: return parameter(id);
    default: return std::nullopt;
  }
}

std::optional<LinearForm> Addresses::product(Position position) {
  const Statement& statement = function_.body[position];
  const unsigned width = bitWidth(statement.mnemonic->slotType(0));
  if (statement.has(Modifier::Hi)) return std::nullopt;
  const auto factor = [&](size_t index) {
    const LinearForm form = formOf(position, index);
    return statement.has(Modifier::Wide) ? extended(form, statement.type()) : form;
  };
  const LinearForm second = factor(2);
  if (statement.is(Opcode::Shl)) {
    const auto count = static_cast<uint64_t>(second.constant);
    if (!second.summands.empty() || count >= width) return std::nullopt;
    return LinearForm{}.plus(factor(1), static_cast<int64_t>(uint64_t{1} << count), width);
  }
  const LinearForm first = factor(1);
  if (second.summands.empty()) return LinearForm{}.plus(first, second.constant, width);
  return first.summands.empty() ? LinearForm{}.plus(second, first.constant, width) : std::nullopt;
}

// Where one side has zeros, `or` and `xor` add.
std::optional<LinearForm> Addresses::bitwise(Position position) {
  const Statement& statement = function_.body[position];
  const unsigned width = bitWidth(statement.type());
  for (const auto& [high, low] : {std::pair<size_t, size_t>(1, 2), std::pair<size_t, size_t>(2, 1)}) {
    const LinearForm base = formOf(position, high);
    const unsigned zeros = std::min({trailingZeros(base), trailingZerosOf(base.constant), width});
    const Known small = analyses_.knownBits().operand(position, low);
    if (small.max <= lowMask(zeros)) return base.plus(formOf(position, low), 1, width);
    if (!small.isConstant() || !statement.operands[high].isRegister()) continue;
    const uint64_t above = small.ones & ~lowMask(zeros);
    const ValueId value = analyses_.values().operand(position, high);
    const Atom masked{
        .kind = Atom::Kind::Masked,
        .value = value,
        .trailingZeros = zeros,
        .max =
            lowMask(static_cast<unsigned>(std::bit_width(analyses_.knownBits().operand(position, high).max | above)))};
    return offsetBy(intern(masked, {value, static_cast<int64_t>(above), statement.is(Opcode::Or) ? 1 : 0}),
                    static_cast<int64_t>(small.ones - above), width);
  }
  return std::nullopt;
}

std::optional<LinearForm> Addresses::parameter(ValueId id) {
  const Value& value = analyses_.values()[id];
  const Statement& load = function_.body[value.position];
  const Operand& address = load.operands.back();
  if (!function_.isKernel || load.mnemonic->space != Space::Param || !address.isSymbol()) return std::nullopt;
  const Variable* variable = function_.symbols[address.id].variable;
  if (variable == nullptr || !function_.isParameter(*variable)) return std::nullopt;
  const unsigned size = bitWidth(load.type()) / 8;
  const bool isWhole = !variable->isArray && size == variable->size;
  return intern({.kind = Atom::Kind::Parameter,
                 .variable = isWhole ? variable : nullptr,
                 .trailingZeros = isWhole ? trailingZerosOf(std::max(variable->pointeeAlignment, 1U)) : 0,
                 .max = lowMask(8 * size)},
                {address.id, address.offset() + int64_t{value.operand * size}, size});
}

// An extension commutes with a sum that does not wrap, and with adding to bits that are zero.
LinearForm Addresses::extended(const LinearForm& form, Type from) {
  const unsigned width = bitWidth(from);
  LinearForm inner = *LinearForm{}.plus(form, 1, width);
  if (inner.summands.empty()) {
    return {.constant = isSigned(from) ? inner.constant : inner.constant & static_cast<int64_t>(lowMask(width))};
  }
  const auto largest = largestSum(inner);
  const uint64_t limit = lowMask(isSigned(from) ? width - 1 : width);
  if (largest && inner.constant >= 0 && *largest + static_cast<uint64_t>(inner.constant) <= limit) return inner;

  const unsigned zeros = std::min(trailingZeros(inner), width - 1);
  const int64_t low = inner.constant & static_cast<int64_t>(lowMask(zeros));
  inner.constant -= low;
  const Atom atom{.kind = Atom::Kind::Extended,
                  .inner = inner,
                  .innerWidth = width,
                  .trailingZeros = zeros,
                  .max = isSigned(from) ? ~uint64_t{0} : limit};
  return offsetBy(intern(atom, {inner.constant, width, isSigned(from) ? 1 : 0}), low);
}

unsigned Addresses::trailingZeros(const LinearForm& form) const {
  unsigned zeros = 64;
  for (const Summand& summand : form.summands) {
    zeros = std::min(zeros, atoms_[summand.atom].trailingZeros + trailingZerosOf(summand.factor));
  }
  return zeros;
}

std::optional<uint64_t> Addresses::largestSum(const LinearForm& form) const {
  uint64_t sum = 0;
  for (const auto& [atom, factor] : form.summands) {
    if (factor < 0 || atoms_[atom].max > (kLargestOffset - sum) / static_cast<uint64_t>(factor)) return std::nullopt;
    sum += atoms_[atom].max * static_cast<uint64_t>(factor);
  }
  return sum;
}

}  // namespace ptxopt::ir
