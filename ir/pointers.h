// Which values point into local or shared memory, and whether a variable is reached in ways that are not seen.
#pragma once

#include <set>

#include "ir/analyses.h"

namespace ptxopt::ir {

struct Origin {
  enum class Kind : uint8_t {
    Pending,  // Not reached yet, or undefined.
    Index,    // A number that is no address.
    Foreign,  // A number from elsewhere, which may be an address or the distance between two.
    Pointer,
    Mixed,  // Made from a pointer in some other way than by adding an index.
  };

  [[nodiscard]] bool isPointer() const { return kind == Kind::Pointer; }
  bool operator==(const Origin&) const = default;

  Kind kind = Kind::Pending;
  Space space = Space::Generic;
  bool isGeneric = false;        // The address is a generic one.
  Variable* variable = nullptr;  // Null if there are several, or it is not known.
};

class Pointers {
 public:
  Pointers(const Module& module, const Function& function, Analyses& analyses);

  [[nodiscard]] const Origin& operator[](ValueId id) const { return origins_[id]; }
  // Of what a reachable statement reads.
  [[nodiscard]] Origin operand(Position position, size_t index) const;
  // False if only weak loads and stores whose address has this origin can touch the variable.
  [[nodiscard]] bool escapes(const Variable* variable) const { return escaped_.contains(variable); }

 private:
  [[nodiscard]] Origin compute(ValueId id) const;
  [[nodiscard]] Origin result(const Value& value) const;
  [[nodiscard]] Origin converted(Position position) const;
  [[nodiscard]] Origin computedFrom(Position position, Origin::Kind least) const;
  [[nodiscard]] bool keepsInSight(Position position, size_t index, const Variable* variable) const;
  void findEscapes();

  const Function& function_;
  Analyses& analyses_;
  const Values& values_;
  unsigned addressBits_;
  std::vector<Origin> origins_;
  std::set<const Variable*> escaped_;
};

}  // namespace ptxopt::ir
