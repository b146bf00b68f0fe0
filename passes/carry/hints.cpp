#include "passes/carry/hints.h"

namespace ptxopt::passes::carry {

using ir::Modifier;
using ir::Opcode;
using ir::Statement;

Hints Hints::none(const Code& code) { return {.selectCounts = std::vector<uint32_t>(code.widths.size())}; }

Hints Hints::of(const Code& code) {
  Hints hints = none(code);
  std::map<ir::RegisterId, std::pair<ir::RegisterId, uint64_t>> multiples;
  for (const Statement& statement : code.statements) {
    const ir::Operands& operands = statement.operands;
    if (statement.is(Opcode::Selp) && operands[3].isRegister() && operands[1].isRegister() &&
        operands[2].isRegister()) {
      ++hints.selectCounts[operands[3].id];
    }
    if (statement.is(Opcode::Neg) && operands[1].isRegister())
      multiples[operands[0].id] = {operands[1].id, ~uint64_t{0}};
    if (!statement.is(Opcode::Mul) || operands[1].kind == operands[2].kind) continue;
    const ir::RegisterId variable = operands[operands[1].isRegister() ? 1 : 2].id;
    const uint64_t constant = operands[operands[1].isRegister() ? 2 : 1].bits;
    if (statement.has(Modifier::Lo)) multiples[operands[0].id] = {variable, constant};
    if (!statement.has(Modifier::Hi)) continue;
    hints.factors.emplace(variable, Factors{.first = 1, .second = constant});
    if (const auto multiple = multiples.find(variable); multiple != multiples.end()) {
      hints.factors.emplace(multiple->second.first, Factors{.first = multiple->second.second, .second = constant});
    }
  }
  return hints;
}

}  // namespace ptxopt::passes::carry
