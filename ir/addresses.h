// Integers as sums of unknowns with constant factors, which tells how far apart two addresses are.
#pragma once

#include <boost/container/static_vector.hpp>
#include <boost/unordered/unordered_flat_map.hpp>
#include <map>

#include "ir/analyses.h"
#include "ir/term.h"

namespace ptxopt::ir {

using AtomId = uint32_t;

struct Summand {
  auto operator<=>(const Summand&) const = default;

  AtomId atom;
  int64_t factor;
};

// Equal to the value that it describes, modulo that value's width.
struct LinearForm {
  static constexpr size_t kMostSummands = 6;
  using Summands = boost::container::static_vector<Summand, kMostSummands>;

  bool operator==(const LinearForm&) const = default;
  [[nodiscard]] int64_t factorOf(AtomId atom) const;
  // This plus `factor` times `other`; nothing if that has too many summands.
  [[nodiscard]] std::optional<LinearForm> plus(const LinearForm& other, int64_t factor, unsigned width = 64) const;

  Summands summands;  // Sorted by atom.
  int64_t constant = 0;
};

// An unknown. Two are equal just when their ids are.
struct Atom {
  enum class Kind : uint8_t {
    Value,      // `value`, or anything at all if that is kNone.
    Address,    // Of `variable`, in its own space.
    Parameter,  // What the kernel's parameter `variable` holds at some offset.
    Special,    // A register such as %tid.x.
    Window,     // Where `space` begins among the generic addresses.
    Extended,   // `inner`, cut to `innerWidth` bits and extended.
    Masked,     // `value` with some bits set or flipped.
  };

  Kind kind = Kind::Value;
  ValueId value = kNone;
  const Variable* variable = nullptr;
  Space space = Space::Generic;
  LinearForm inner;
  unsigned innerWidth = 0;
  unsigned trailingZeros = 0;
  uint64_t max = ~uint64_t{0};
};

// What a ld, ldu or st reads or writes.
struct Access {
  static bool isOne(const Statement& statement) {
    const Opcode opcode = statement.opcode();
    return opcode == Opcode::Ld || opcode == Opcode::St || opcode == Opcode::Ldu;
  }
  static size_t addressIndex(const Statement& access) { return access.is(Opcode::St) ? 0 : access.operands.size() - 1; }
  static unsigned sizeOf(const Statement& access) {
    return bitWidth(access.type()) / 8 * access.mnemonic->vectorLength;
  }

  [[nodiscard]] int64_t begin() const { return address.constant; }
  [[nodiscard]] int64_t end() const { return address.constant + size; }
  [[nodiscard]] bool mayOverlap(const Access& other) const;

  Position position;
  unsigned size;
  Space space;
  bool isStore;
  bool isReadOnly;  // Nothing writes this memory while the kernel runs.
  LinearForm address;
};

// Forms are worked out when first asked for.
class Addresses {
 public:
  Addresses(const Function& function, Analyses& analyses) : function_(function), analyses_(analyses) {}

  [[nodiscard]] const Atom& operator[](AtomId id) const { return atoms_[id]; }
  LinearForm formOf(ValueId id);
  // Of what a reachable statement reads; for an address, with its offset.
  LinearForm formOf(Position position, size_t index);
  Access accessAt(Position position);

  // Of the summands alone.
  [[nodiscard]] unsigned trailingZeros(const LinearForm& form) const;
  // The most that the summands add up to, if they cannot be negative or reach 2^62.
  [[nodiscard]] std::optional<uint64_t> largestSum(const LinearForm& form) const;

 private:
  std::optional<LinearForm> derive(ValueId id, const Statement& definition);
  std::optional<LinearForm> product(Position position);
  std::optional<LinearForm> bitwise(Position position);
  std::optional<LinearForm> parameter(ValueId id);
  LinearForm extended(const LinearForm& form, Type from);
  LinearForm symbolForm(const Symbol& symbol, SymbolId id);
  LinearForm unknown(const Atom& atom);
  // The form of the one atom that has this kind and these marks.
  LinearForm intern(const Atom& atom, std::array<int64_t, 3> marks);

  const Function& function_;
  Analyses& analyses_;
  std::deque<Atom> atoms_;
  std::map<std::tuple<Atom::Kind, std::array<int64_t, 3>, LinearForm::Summands>, LinearForm> interned_;
  boost::unordered_flat_map<ValueId, LinearForm> forms_;
  unsigned depth_ = 0;
};

}  // namespace ptxopt::ir
