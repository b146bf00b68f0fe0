// The instructions, and the forms of them, that lifter.cpp has a meaning for.
#include <algorithm>

#include "passes/carry/lifter.h"

namespace ptxopt::passes::carry {
namespace {

using ir::Comparison;
using ir::Modifier;
using ir::Opcode;
using ir::Statement;

bool isWordSized(ir::Type type) {
  return ir::isInteger(type) && (ir::bitWidth(type) == 32 || ir::bitWidth(type) == 64);
}

// Compilers keep booleans in 16-bit registers.
bool isScalar(ir::Type type) { return isWordSized(type) || (ir::isInteger(type) && ir::bitWidth(type) == 16); }

bool isLiftableConversion(const ir::Mnemonic& cvt) {
  const auto isKnown = [](ir::Type type) { return isWordSized(type) || type == ir::Type::U16 || type == ir::Type::U8; };
  return cvt.modifiers == 0 && isKnown(cvt.type) && isKnown(cvt.sourceType);
}

// Of signed orders, only tests of the sign.
bool isLiftableComparison(const Statement& statement) {
  const ir::Type type = statement.mnemonic->slotType(1);
  const Comparison comparison = statement.mnemonic->comparison;
  if (!isScalar(type) || comparison == Comparison::None || comparison > Comparison::Ge) return false;
  if (!ir::isSigned(type) || comparison <= Comparison::Ne) return true;
  const bool againstZero = comparison == Comparison::Lt || comparison == Comparison::Ge;
  return isWordSized(type) && statement.slot(2)[0].isImmediate(againstZero ? 0 : ir::lowMask(ir::bitWidth(type)));
}

}  // namespace

bool isLiftable(const Statement& statement) {
  if (statement.opcode() == Opcode::Unknown || statement.effect() != ir::Effect::Pure || statement.has(Modifier::Sat) ||
      std::ranges::any_of(statement.operands, &ir::Operand::isSymbol)) {
    return false;
  }
  const ir::Type type = statement.type();
  const ir::Operands& operands = statement.operands;
  switch (statement.opcode()) {
    case Opcode::Mov:
      if (operands.front().braced || operands.back().braced) return type == ir::Type::B64 && operands.size() == 3;
      [[fallthrough]];
    case Opcode::And:
    case Opcode::Or:
    case Opcode::Xor:
    case Opcode::Not: return isScalar(type) || type == ir::Type::Pred;
    case Opcode::Selp:
    case Opcode::Neg: return isScalar(type);
    case Opcode::Add:
    case Opcode::Sub: return statement.has(Modifier::Cc) ? isWordSized(type) : isScalar(type);
    case Opcode::Addc:
    case Opcode::Subc: return isWordSized(type);
    case Opcode::Mul:
    case Opcode::Mad:
    case Opcode::Madc:
      if (statement.has(Modifier::Wide)) return type == ir::Type::U32 && !statement.has(Modifier::Cc);
      return isWordSized(type) &&
             (statement.has(Modifier::Lo) || (statement.has(Modifier::Hi) && type != ir::Type::S32));
    // On 32 bits, these and a signed product are single instructions that no chain improves on.
    case Opcode::Min:
    case Opcode::Max: return type == ir::Type::U64 && statement.mnemonic->modifiers == 0 && operands.size() == 3;
    case Opcode::Shl:
    case Opcode::Shr: return isWordSized(type) && operands[2].isImmediate();
    case Opcode::Shf: return type == ir::Type::B32 && operands[3].isImmediate();
    case Opcode::Bfe:
      return isWordSized(type) && !ir::isSigned(type) && operands[2].isImmediate() && operands[3].isImmediate() &&
             operands[2].bits < 256 && operands[3].bits < 256;
    case Opcode::Bfi:
      return isWordSized(type) && operands[3].isImmediate() && operands[4].isImmediate() && operands[3].bits < 256 &&
             operands[4].bits < 256;
    case Opcode::Cvt: return isLiftableConversion(*statement.mnemonic);
    case Opcode::Set: return ir::isInteger(type) && ir::bitWidth(type) == 32 && isLiftableComparison(statement);
    case Opcode::Setp: return isLiftableComparison(statement);
    default: return false;
  }
}

}  // namespace ptxopt::passes::carry
