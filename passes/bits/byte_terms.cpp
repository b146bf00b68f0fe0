#include "passes/bits/byte_terms.h"

#include <algorithm>

namespace ptxopt::passes {
namespace {

using ir::Modifier;
using ir::Opcode;

std::optional<Lane> constantLane(int64_t number) {
  if (number < INT8_MIN || number > UINT8_MAX) return std::nullopt;
  return Lane{.byte = ir::Byte::constant(static_cast<uint64_t>(number)), .isSigned = number < 0};
}

std::optional<ByteTerm> productOf(const std::optional<Lane>& a, const std::optional<Lane>& b) {
  if (!a || !b || (a->byte.isConstant() && b->byte.isConstant())) return std::nullopt;
  return a->byte.isConstant() ? ByteTerm{.a = *b, .b = *a} : ByteTerm{.a = *a, .b = *b};
}

// The least and the largest number that it can be.
std::pair<int64_t, int64_t> boundsOf(const Lane& lane) {
  const int64_t constant = ir::signExtend(lane.byte.index, lane.isSigned ? 8 : 64);
  if (lane.byte.isConstant()) return {constant, constant};
  return lane.isSigned ? std::pair(INT8_MIN, INT8_MAX) : std::pair(0, UINT8_MAX);
}

std::pair<int64_t, int64_t> boundsOf(const ByteTerm& term) {
  const auto [a, b] = std::pair(boundsOf(term.a), boundsOf(term.b));
  switch (term.kind) {
    case ByteTerm::Kind::Product:
      return std::minmax({a.first * b.first, a.first * b.second, a.second * b.first, a.second * b.second});
    case ByteTerm::Kind::Distance: return {0, UINT8_MAX};
    case ByteTerm::Kind::SquaredDistance: return {0, UINT8_MAX * UINT8_MAX};
    default: return a;
  }
}

}  // namespace

std::optional<ByteTerm> distanceBetween(const ByteTerm& larger, const ByteTerm& smaller) {
  using enum ByteTerm::Kind;
  if (larger.kind != Larger || smaller.kind != Smaller || larger.a != smaller.a || larger.b != smaller.b) {
    return std::nullopt;
  }
  return ByteTerm{.kind = Distance, .a = larger.a, .b = larger.b};
}

// The lane is equal to the operand modulo the type's width.
std::optional<Lane> ByteTerms::lane(const Term& term, ir::Type type) {
  const unsigned size = ir::bitWidth(type) / 8;
  if (const auto constant = term.constant()) return constantLane(ir::signExtend(*constant, 8 * size));
  const auto map = bytes_.operand(term.reader(), term.operandIndex());
  if (!map || map->front().isConstant() || map->front().isSign) return std::nullopt;
  const auto fill = std::span(*map).subspan(1, size - 1);
  for (const bool isSigned : {false, true}) {
    const ir::Byte filler = isSigned ? map->front().sign() : ir::Byte{};
    if (std::ranges::count(fill, filler) == std::ssize(fill)) return Lane{.byte = map->front(), .isSigned = isSigned};
  }
  return std::nullopt;
}

// (a - b) * (a - b). Only a signed multiply widens a negative difference.
std::optional<ByteTerm> ByteTerms::square(const Term& product) {
  const ir::Mnemonic& mnemonic = product.mnemonic();
  const Term factor = product[0];
  if (factor != product[1]) return std::nullopt;
  auto term = distance(factor);
  if (!term && factor.isInteger(Opcode::Sub) && (ir::isSigned(mnemonic.type) || !mnemonic.has(Modifier::Wide))) {
    term = distance(factor[0], factor[1], mnemonic.type, true);
  }
  if (term) term->kind = ByteTerm::Kind::SquaredDistance;
  return term;
}

std::optional<ByteTerm> ByteTerms::product(const Term& product) {
  const ir::Mnemonic& mnemonic = product.mnemonic();
  if (mnemonic.has(Modifier::Hi)) return std::nullopt;
  if (const auto term = square(product)) return term;
  const auto term = productOf(lane(product[0], mnemonic.type), lane(product[1], mnemonic.type));
  // mul.wide.u16 would take a negative factor for a large one.
  const bool losesSign =
      mnemonic.has(Modifier::Wide) && !ir::isSigned(mnemonic.type) && term && (term->a.isSigned || term->b.isSigned);
  return losesSign ? std::nullopt : term;
}

std::optional<ByteTerm> ByteTerms::distance(const Term& a, const Term& b, ir::Type type, bool comparesSigned) {
  const auto first = lane(a, type);
  const auto second = lane(b, type);
  if (!first || !second || first->byte.isConstant() || second->byte.isConstant() ||
      first->isSigned != second->isSigned || (first->isSigned && !comparesSigned)) {
    return std::nullopt;
  }
  return ByteTerm{.kind = ByteTerm::Kind::Distance, .a = *first, .b = *second};
}

std::optional<ByteTerm> ByteTerms::extreme(const Term& term) {
  if ((!term.isInteger(Opcode::Min) && !term.isInteger(Opcode::Max)) || term.mnemonic().modifiers != 0) {
    return std::nullopt;
  }
  auto result = distance(term[0], term[1], term.mnemonic().type, ir::isSigned(term.mnemonic().type));
  if (!result) return std::nullopt;
  result->kind = term.is(Opcode::Max) ? ByteTerm::Kind::Larger : ByteTerm::Kind::Smaller;
  if (result->b.byte < result->a.byte) std::swap(result->a, result->b);
  return result;
}

// abs(a - b), max(a, b) - min(a, b), or a > b ? a - b : b - a
std::optional<ByteTerm> ByteTerms::distance(const Term& term) {
  if (term.definition() == nullptr) return std::nullopt;
  const ir::Type type = term.mnemonic().type;
  if (term.isInteger(Opcode::Abs) && term[0].isInteger(Opcode::Sub)) {
    return distance(term[0][0], term[0][1], type, true);
  }
  if (term.isInteger(Opcode::Sub)) {
    const auto larger = extreme(term[0]);
    const auto smaller = extreme(term[1]);
    return larger && smaller ? distanceBetween(*larger, *smaller) : std::nullopt;
  }
  if (!term.isInteger(Opcode::Selp) || !term[2].isInteger(Opcode::Setp) || term[2].definition()->operands.size() != 3) {
    return std::nullopt;
  }
  using enum ir::Comparison;
  const Term test = term[2];
  const ir::Comparison comparison = test.mnemonic().comparison;
  const Term larger = test[comparison == Gt || comparison == Ge ? 0 : 1];
  const Term smaller = test[comparison == Gt || comparison == Ge ? 1 : 0];
  const auto result = distance(larger, smaller, test.mnemonic().type, ir::isSigned(test.mnemonic().type));
  if (!result || comparison == Eq || comparison == Ne) return std::nullopt;
  // The compare may be narrower than the differences.
  const auto isDifference = [&](const Term& difference, const Lane& a, const Lane& b) {
    return difference.isInteger(Opcode::Sub) && lane(difference[0], type) == a && lane(difference[1], type) == b;
  };
  return isDifference(term[0], result->a, result->b) && isDifference(term[1], result->b, result->a) ? result
                                                                                                    : std::nullopt;
}

// An addend that was worked out in a narrower type, which holds all that it can be.
std::optional<ByteTerm> ByteTerms::extended(const Term& term) {
  if (!term.isInteger(Opcode::Cvt) || ir::bitWidth(term.mnemonic().type) != term.width()) return std::nullopt;
  const ir::Type from = term.mnemonic().sourceType;
  const unsigned width = ir::bitWidth(from);
  if (!ir::isInteger(from) || width != term[0].width() || width < 16 || width >= term.width()) return std::nullopt;
  const auto inner = match(term[0]);
  if (!inner) return std::nullopt;
  const auto [least, most] = boundsOf(*inner);
  const auto limit = static_cast<int64_t>(ir::lowMask(ir::isSigned(from) ? width - 1 : width));
  return most <= limit && least >= (ir::isSigned(from) ? -limit - 1 : 0) ? inner : std::nullopt;
}

std::optional<ByteTerm> ByteTerms::match(const Term& addend) {
  if (addend.constant()) return std::nullopt;
  const ir::Type type = ir::untypedOfWidth(addend.width());
  if (addend.isInteger(Opcode::Mul)) return product(addend);
  if (addend.is(Opcode::Shl) && addend[1].constant().value_or(8) < 8) {
    return productOf(lane(addend[0], type), constantLane(int64_t{1} << addend[1].constant().value_or(0)));
  }
  if (const auto term = extended(addend)) return term;
  if (const auto term = distance(addend)) return term;
  if (const auto term = extreme(addend)) return term;
  return productOf(lane(addend, type), constantLane(1));
}

std::optional<ByteTerm> ByteTerms::matchFused(const Term& sum) {
  if (sum.is(Opcode::Mad)) return product(sum);
  return distance(sum[0], sum[1], sum.mnemonic().type, ir::isSigned(sum.mnemonic().type));
}

}  // namespace ptxopt::passes
