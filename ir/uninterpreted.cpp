#include "ir/uninterpreted.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <cstdlib>
#include <optional>

namespace ptxopt::ir {
namespace {

constexpr auto kWithoutResult = std::to_array<std::string_view>({"bar", "barrier", "nanosleep", "stackrestore"});
constexpr auto kSynchronizing =
    std::to_array<std::string_view>({"bar", "barrier", "call", "cp", "fence", "griddepcontrol", "membar"});
constexpr auto kReplaceable =
    std::to_array<std::string_view>({"bmsk", "fns", "isspacep", "prefetch", "prefetchu", "szext"});
constexpr std::string_view kPlaceholder = " _";

bool isNameCharacter(unsigned char character) {
  return std::isalnum(character) != 0 || character == '_' || character == '$' || character == '%';
}

bool isWordCharacter(unsigned char character) {
  return isNameCharacter(character) || character == '.' || character == ':';
}

size_t lengthOfRun(std::string_view text, bool (*belongs)(unsigned char)) {
  return static_cast<size_t>(std::ranges::find_if_not(text, belongs) - text.begin());
}

// Of the space or the comment that the text starts with.
size_t lengthOfBlank(std::string_view text) {
  if (text.starts_with("//")) return text.find_first_of("\r\n");
  if (text.starts_with("/*")) return text.find("*/", 2) + 2;
  return std::isspace(static_cast<unsigned char>(text[0])) != 0 ? 1 : 0;
}

// An integer, or a float in hexadecimal.
std::optional<uint64_t> literalIn(const std::string& word) {
  if (std::isdigit(static_cast<unsigned char>(word[0])) == 0) return std::nullopt;
  const bool isFloat = word.find_first_of("fFdD") == 1;
  char* end = nullptr;
  const uint64_t bits = std::strtoull(word.c_str() + (isFloat ? 2 : 0), &end, isFloat ? 16 : 0);
  return *end == '\0' || *end == 'U' ? std::optional(bits) : std::nullopt;
}

void addLiteral(Uninterpreted& instruction, uint64_t bits) {
  std::string& shape = instruction.shape;
  if (shape.ends_with('-')) {
    shape.pop_back();
    bits = 0 - bits;
  }
  if (shape.ends_with(" _+") && !instruction.arguments.back().operand.isImmediate()) {
    shape.pop_back();
    instruction.arguments.back().operand.bits += bits;
    return;
  }
  shape += kPlaceholder;
  instruction.arguments.push_back({.operand = Operand::immediate(bits)});
}

// Returns the length of the name, with which the text starts.
size_t addName(Uninterpreted& instruction, const Function& function, Operand operand, std::string_view text) {
  operand.bits = 0;
  instruction.arguments.push_back({.operand = operand});
  const Symbol* symbol = operand.isSymbol() ? &function.symbols[operand.id] : nullptr;
  const bool hasValue = symbol == nullptr || symbol->kind != Symbol::Kind::Other;
  instruction.shape += hasValue ? kPlaceholder : symbol->name;
  return symbol == nullptr ? lengthOfRun(text, isNameCharacter) : symbol->name.size();
}

// The statement keeps only the names of an opaque instruction, each with its place in the source.
void scan(Uninterpreted& instruction, const Module& module, const Function& function, const Statement& statement) {
  auto name = statement.operands.begin();
  for (size_t offset = statement.source.begin; offset < statement.source.end;) {
    const auto rest = std::string_view(module.source).substr(offset, statement.source.end - offset);
    if (name != statement.operands.end() && name->bits == offset) {
      offset += addName(instruction, function, *name, rest);
      if (name++ != statement.operands.begin() || !statement.isGuarded()) continue;
      instruction.shape.clear();
      instruction.arguments.clear();
    } else if (const size_t blank = lengthOfBlank(rest); blank != 0) {
      offset += blank;
    } else {
      const std::string word(rest.substr(0, std::max<size_t>(1, lengthOfRun(rest, isWordCharacter))));
      offset += word.size();
      if (const auto bits = literalIn(word)) {
        addLiteral(instruction, *bits);
      } else {
        instruction.shape += word;
      }
    }
  }
}

}  // namespace

Uninterpreted::Uninterpreted(const Module& module, const Function& function, const Statement& statement) {
  scan(*this, module, function, statement);

  const Mnemonic& mnemonic = *statement.mnemonic;
  const std::string_view name = std::string_view(mnemonic.text).substr(0, mnemonic.text.find('.'));
  const auto isIn = [&](const auto& names) { return std::ranges::find(names, name) != names.end(); };
  const bool isAsync = mnemonic.effect == Effect::Async;
  bool writesFirstSlot = !statement.isCall() || shape[mnemonic.text.size()] == '(';
  if (isIn(kWithoutResult)) writesFirstSlot = mnemonic.text.find(".red") != std::string::npos;
  for (auto& [operand, isRead, isWritten] : arguments) {
    isWritten = writesFirstSlot && operand.slot == 0 && !operand.address && !operand.isImmediate();
    isRead = !isWritten || isAsync;
  }
  touchesMemory = isAsync || isIn(kSynchronizing) || shape.find('[') != std::string::npos;
  const bool isVideo = mnemonic.opcode == Opcode::Other && name.starts_with('v') && name != "vote";
  isReplaceable = !mnemonic.slots.empty() || isIn(kReplaceable) || isVideo;
}

}  // namespace ptxopt::ir
