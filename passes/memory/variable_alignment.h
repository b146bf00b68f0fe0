// Raises the alignment of a function's own local and shared arrays, so that accesses to them can be wider.
#pragma once

#include <map>

#include "ir/pointers.h"
#include "passes/pass.h"

namespace ptxopt::passes {

class VariableAligner {
 public:
  explicit VariableAligner(PassContext& context) : context_(context) {}

  // Returns whether the array of an access has been aligned to 16 bytes, by this call or an earlier one. The pass
  // that asks can make use of that in its next run.
  bool alignArrayOf(ir::Position access);

 private:
  PassContext& context_;
  std::optional<ir::Pointers> pointers_;
  std::map<const ir::Variable*, bool> wasAligned_;
};

}  // namespace ptxopt::passes
