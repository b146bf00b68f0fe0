// Where the carry flag holds something that may still be read.
#pragma once

#include "ir/control_flow.h"

namespace ptxopt::passes::carry {

// A reader that no writer reaches keeps the flag live from the entry on, so no new chain can come to feed it.
class FlagLiveness {
 public:
  static constexpr ir::Position kDead = ir::kNone;
  static constexpr ir::Position kElsewhere = ir::kNone - 1;  // Written in another block, or nowhere.

  FlagLiveness(const ir::Function& function, const ir::ControlFlow& flow);

  // The statement whose carry is live just after this one.
  [[nodiscard]] ir::Position writerAfter(ir::Position position) const { return writers_[position]; }

 private:
  std::vector<ir::Position> writers_;
};

}  // namespace ptxopt::passes::carry
