// Small questions about an instruction that several steps ask.
#pragma once

#include "ir/statement.h"

namespace ptxopt::passes::carry {

inline bool is64Bit(const ir::Statement& statement) { return ir::bitWidth(statement.type()) == 64; }

inline bool touchesFlag(const ir::Statement& statement) {
  return statement.mnemonic->readsCarry || statement.mnemonic->writesCarry;
}

inline bool subtracts(const ir::Statement& statement) {
  return statement.is(ir::Opcode::Sub) || statement.is(ir::Opcode::Subc);
}

inline bool isLogic(const ir::Statement& statement) {
  using enum ir::Opcode;
  return statement.is(And) || statement.is(Or) || statement.is(Xor) || statement.is(Not);
}

}  // namespace ptxopt::passes::carry
