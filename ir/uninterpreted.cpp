#include "ir/uninterpreted.h"

#include <algorithm>
#include <array>
#include <cctype>

namespace ptxopt::ir {
namespace {

constexpr auto kWithoutResult = std::to_array<std::string_view>({"bar", "barrier", "nanosleep", "stackrestore"});
constexpr auto kSynchronizing =
    std::to_array<std::string_view>({"bar", "barrier", "call", "cp", "fence", "griddepcontrol", "membar"});

bool isNameCharacter(char character) {
  return std::isalnum(static_cast<unsigned char>(character)) != 0 || character == '_' || character == '$' ||
         character == '%';
}

}  // namespace

Uninterpreted::Uninterpreted(const Module& module, const Statement& statement)
    : operands(statement.operands.data(), statement.operands.size()) {
  const std::string_view source = module.source;
  uint64_t offset = statement.source.begin;
  const auto copyUpTo = [&](uint64_t end) {
    for (; offset < end; ++offset) {
      if (std::isspace(static_cast<unsigned char>(source[offset])) == 0) shape += source[offset];
    }
  };
  for (const Operand& operand : operands) {
    if (!operand.isRegister()) continue;
    copyUpTo(operand.bits);
    while (isNameCharacter(source[offset])) ++offset;
    shape += " _";
    if (statement.isGuarded() && &operand == operands.data()) shape.clear();
  }
  copyUpTo(statement.source.end);
  if (statement.isGuarded()) operands = operands.subspan(1);

  const Mnemonic& mnemonic = *statement.mnemonic;
  const std::string_view name = std::string_view(mnemonic.text).substr(0, mnemonic.text.find('.'));
  const auto isIn = [&](const auto& names) { return std::ranges::find(names, name) != names.end(); };
  if (mnemonic.opcode == Opcode::Call) writesFirstSlot = shape[mnemonic.text.size()] == '(';
  if (isIn(kWithoutResult)) writesFirstSlot = mnemonic.text.find(".red") != std::string::npos;
  readsFirstSlot = mnemonic.effect == Effect::Async;
  touchesMemory = readsFirstSlot || isIn(kSynchronizing) || shape.find('[') != std::string::npos;
}

}  // namespace ptxopt::ir
