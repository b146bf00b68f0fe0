// Recognises the addends that one lane of dp4a or vabsdiff4 can compute.
#pragma once

#include "ir/bytes.h"
#include "passes/pass.h"

namespace ptxopt::passes {

// A byte that is extended to an operand's width, or a constant that fits one.
struct Lane {
  auto operator<=>(const Lane&) const = default;

  ir::Byte byte;
  bool isSigned = false;
};

struct ByteTerm {
  // The larger less the smaller is a distance.
  enum class Kind : uint8_t { Product, Distance, SquaredDistance, Larger, Smaller };

  Kind kind = Kind::Product;
  Lane a;
  Lane b;  // If one is a constant, it is this one.
};

// The one less the other, if they are the larger and the smaller of the same bytes.
std::optional<ByteTerm> distanceBetween(const ByteTerm& larger, const ByteTerm& smaller);

class ByteTerms {
 public:
  explicit ByteTerms(ir::Bytes& bytes) : bytes_(bytes) {}

  // Of an addend of any width. A lone byte is its product with 1.
  std::optional<ByteTerm> match(const Term& addend);
  // Of what a mad or sad adds to its last operand.
  std::optional<ByteTerm> matchFused(const Term& sum);

 private:
  std::optional<Lane> lane(const Term& term, ir::Type type);
  std::optional<ByteTerm> square(const Term& product);
  std::optional<ByteTerm> extended(const Term& term);
  std::optional<ByteTerm> product(const Term& product);
  std::optional<ByteTerm> distance(const Term& term);
  std::optional<ByteTerm> extreme(const Term& term);
  std::optional<ByteTerm> distance(const Term& a, const Term& b, ir::Type type, bool comparesSigned);

  ir::Bytes& bytes_;
};

}  // namespace ptxopt::passes
