#include "passes/carry/hints.h"

#include <ranges>

namespace ptxopt::passes::carry {

using ir::Modifier;
using ir::Opcode;
using ir::Statement;

namespace {

// For a product of a register and a constant.
std::optional<Hints::Multiple> productIn(const Statement& statement) {
  const ir::Operands& operands = statement.operands;
  if (!statement.is(Opcode::Mul) || operands[1].kind == operands[2].kind) return std::nullopt;
  const size_t variable = operands[1].isRegister() ? 1 : 2;
  return Hints::Multiple{.base = operands[variable].id, .factor = operands[3 - variable].bits};
}

std::optional<Hints::Multiple> multipleIn(const Statement& statement) {
  if (statement.has(Modifier::Lo)) return productIn(statement);
  const ir::Operands& operands = statement.operands;
  if (statement.is(Opcode::Neg) && operands[1].isRegister()) return {{.base = operands[1].id, .factor = ~uint64_t{0}}};
  if (!statement.is(Opcode::Shl) || !operands[1].isRegister() || operands[2].bits >= 64) return std::nullopt;
  return {{.base = operands[1].id, .factor = uint64_t{1} << operands[2].bits}};
}

}  // namespace

Hints Hints::none(const Code& code) { return {.selectCounts = std::vector<uint32_t>(code.widths.size())}; }

Hints Hints::of(const Code& code) {
  Hints hints = none(code);
  for (const Statement& statement : code.statements) {
    const ir::Operands& operands = statement.operands;
    if (statement.is(Opcode::Selp) && operands[3].isRegister() && operands[1].isRegister() &&
        operands[2].isRegister()) {
      ++hints.selectCounts[operands[3].id];
    }
    if (const auto multiple = multipleIn(statement); multiple && operands[0].isRegister()) {
      hints.multiples.emplace(operands[0].id, *multiple);
    }
    const auto product = statement.has(Modifier::Hi) ? productIn(statement) : std::nullopt;
    if (!product) continue;
    hints.factors.emplace(product->base, Factors{.first = 1, .second = product->factor});
    if (const auto inner = hints.multiples.find(product->base); inner != hints.multiples.end()) {
      hints.factors.emplace(inner->second.base, Factors{.first = inner->second.factor, .second = product->factor});
    }
  }
  return hints;
}

std::optional<Hints::LowHalf> Hints::lowHalf(Multiple multiple, unsigned width) const {
  constexpr unsigned kMaxSteps = 3;
  for (unsigned step = 0; step < kMaxSteps; ++step) {
    const auto [begin, end] = factors.equal_range(multiple.base);
    for (const Factors& both : std::ranges::subrange(begin, end) | std::views::values) {
      if ((((both.first * both.second) ^ multiple.factor) & ir::lowMask(width)) == 0) return {{multiple.base, both}};
    }
    const auto inner = multiples.find(multiple.base);
    if (inner == multiples.end()) break;
    multiple = {.base = inner->second.base, .factor = inner->second.factor * multiple.factor};
  }
  return std::nullopt;
}

}  // namespace ptxopt::passes::carry
