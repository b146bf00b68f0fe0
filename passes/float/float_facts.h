// What an f32 value can be, and which of its bits the rest of the program can tell apart.
#pragma once

#include "ir/ranges.h"
#include "passes/pass.h"

namespace ptxopt::passes {

// The kinds of f32 that a value may be, besides the normal and infinite ones.
class FloatClasses {
 public:
  enum Class : uint8_t {
    PositiveZero = 1,
    NegativeZero = 2,
    Subnormal = 4,
    Canonical = 8,  // The NaN that arithmetic gives.
    OtherNan = 16,
    Zeros = PositiveZero | NegativeZero,
    Nans = Canonical | OtherNan,
    Any = Zeros | Subnormal | Nans,
  };

  explicit FloatClasses(const PassContext& context);

  [[nodiscard]] bool mayBe(const Term& term, unsigned classes) const { return (of(term) & classes) != 0; }
  // Each kind and sign that the term may have.
  [[nodiscard]] std::vector<ir::Range> kindsOf(const Term& term) const;

 private:
  [[nodiscard]] unsigned of(const Term& term) const;
  [[nodiscard]] unsigned compute(ir::ValueId id) const;
  [[nodiscard]] unsigned result(const Term& term) const;

  const PassContext& context_;
  bool mayFlush_;
  std::vector<uint8_t> classes_;
};

// Whether any effect depends on the sign of a value that is zero, or on the bits of one that is NaN.
class FloatDemands {
 public:
  explicit FloatDemands(const PassContext& context);

  [[nodiscard]] bool needsZeroSign(ir::ValueId id) const { return (demands_[id] & kZeroSign) != 0; }
  [[nodiscard]] bool needsNanBits(ir::ValueId id) const { return (demands_[id] & kNanBits) != 0; }

 private:
  static constexpr unsigned kZeroSign = 1;
  static constexpr unsigned kNanBits = 2;

  void demand(ir::ValueId id, unsigned demands);
  void demandOperands(ir::Position position, unsigned ofResult);

  const PassContext& context_;
  std::vector<uint8_t> demands_;
  std::vector<ir::ValueId> work_;
};

// Builds each of the two when it is first asked for.
class FloatFacts {
 public:
  explicit FloatFacts(const PassContext& context) : context_(context) {}

  const FloatClasses& classes() { return classes_ ? *classes_ : classes_.emplace(context_); }
  const FloatDemands& demands() { return demands_ ? *demands_ : demands_.emplace(context_); }

 private:
  const PassContext& context_;
  std::optional<FloatClasses> classes_;
  std::optional<FloatDemands> demands_;
};

}  // namespace ptxopt::passes
