// Raises the alignment of a kernel's own shared arrays, so that accesses to them can be merged.
#pragma once

#include <map>

#include "ir/pointers.h"
#include "passes/pass.h"

namespace ptxopt::passes {

class SharedAligner {
 public:
  explicit SharedAligner(PassContext& context) : context_(context) {}

  // Returns whether the array of an access has been aligned to 16 bytes, by this call or an earlier one.
  bool alignArrayOf(ir::Position access);

 private:
  PassContext& context_;
  std::optional<ir::Pointers> pointers_;
  std::map<const ir::Variable*, bool> wasAligned_;
};

}  // namespace ptxopt::passes
