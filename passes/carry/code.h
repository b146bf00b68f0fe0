// Straight-line integer code apart from any function: what the carry pass reads, and what it writes.
#pragma once

#include <vector>

#include "ir/statement.h"

namespace ptxopt::passes::carry {

constexpr unsigned kWordBits = 32;
constexpr uint64_t kWordMax = ir::lowMask(kWordBits);

// No statement is guarded, and each register is written once or is an input. Register ids index `widths`.
struct Code {
  ir::Operand addRegister(unsigned width) {
    widths.push_back(static_cast<uint8_t>(width));
    return ir::Operand::reg(static_cast<ir::RegisterId>(widths.size() - 1));
  }

  std::vector<ir::Statement> statements;
  std::vector<uint8_t> widths;  // 1, 16, 32 or 64.
};

}  // namespace ptxopt::passes::carry
