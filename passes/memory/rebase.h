// Repeats the computation of a pointer from another starting point, in registers of its own.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include "ir/pointers.h"
#include "passes/pass.h"

namespace ptxopt::passes {

// Each register that holds the pointer gets a twin, which is written wherever it is. So loops and guards need no care.
class Rebaser {
 public:
  enum class Start : uint8_t {
    OwnSpace,  // A generic pointer becomes one within its space.
    Zero,      // A pointer into a variable becomes the offset within it.
  };

  Rebaser(PassContext& context, const ir::Pointers& pointers, Start start)
      : context_(context), pointers_(pointers), start_(start), isRepeated_(context.analyses.values().size()) {}

  // The twin of an operand that is a pointer, with the same offset.
  ir::Operand twinOf(ir::Position position, size_t index);

 private:
  ir::Operand twinOf(const ir::Operand& operand, ir::ValueId value);
  void repeat(ir::ValueId id);

  PassContext& context_;
  const ir::Pointers& pointers_;
  Start start_;
  std::vector<bool> isRepeated_;
  std::vector<ir::ValueId> work_;
  boost::unordered_flat_map<ir::RegisterId, ir::RegisterId> twins_;
};

}  // namespace ptxopt::passes
