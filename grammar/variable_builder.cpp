#include "grammar/variable_builder.h"

#include <array>
#include <ranges>

#include "ir/spelling.h"

namespace ptxopt::grammar {

void VariableBuilder::begin(const Lexeme& first) {
  common_ = {.scope = scopes_.current(), .declaration = {first.offset, first.offset}};
  isRegister_ = isPointer_ = isAligned_ = false;
  vectorLength_ = 1;
  firstVariable_ = module_.variables.size();
  firstRegister_ = scopes_.inFunction() ? scopes_.function().declarations.size() : 0;
}

void VariableBuilder::linkage(const Lexeme& token) {
  constexpr auto kNames = std::to_array<std::string_view>({"", ".visible", ".extern", ".weak", ".common"});
  common_.linkage = ir::enumeratorNamed<ir::Linkage>(kNames, token.text).value_or(ir::Linkage::Internal);
}

void VariableBuilder::space(const Lexeme& token) {
  isRegister_ = token.text == ".reg" && scopes_.inFunction();
  common_.space = ir::spaceNamed(token.text.substr(1)).value_or(ir::Space::Generic);
  if (!isAligned_) common_.alignmentSource = {token.end(), token.end()};
}

void VariableBuilder::pointeeSpace(const Lexeme& token) {
  common_.pointeeSpace = ir::spaceNamed(token.text.substr(1)).value_or(ir::Space::Generic);
}

void VariableBuilder::qualifier(const Lexeme& token) {
  const std::string_view word = token.text.substr(1);
  if (word == "ptr") {
    isPointer_ = true;
    common_.pointeeAlignment = 4;
  } else if (word == "v2" || word == "v4" || word == "v8") {
    vectorLength_ = static_cast<uint32_t>(word[1] - '0');
  } else {
    common_.type = ir::typeNamed(word).value_or(common_.type);
  }
}

void VariableBuilder::alignment(const Lexeme& number) {
  const auto value = static_cast<uint32_t>(integerValue(number));
  if (isPointer_) {
    common_.pointeeAlignment = value;
    return;
  }
  isAligned_ = true;
  common_.alignment = value;
  common_.alignmentSource = number.span();
}

void VariableBuilder::name(const Lexeme& token) {
  name_ = token;
  count_ = ir::kNone;
  dimensions_.clear();
}

void VariableBuilder::range(const Lexeme& count) {
  count_ = static_cast<uint32_t>(std::min<uint64_t>(integerValue(count), ir::kNone - 1));
}

void VariableBuilder::dimension(const Expression& length) {
  dimensions_.push_back(length.isInteger() ? length.bits : 0);
}

void VariableBuilder::openDimension() { dimensions_.push_back(0); }

void VariableBuilder::declare(const Lexeme& last) { isRegister_ ? declareRegister(last) : declareVariable(); }

void VariableBuilder::declareRegister(const Lexeme& last) {
  ir::Function& function = scopes_.function();
  const bool isScalar = vectorLength_ == 1 && dimensions_.empty();
  const bool isParameter = function.bodySource.begin == 0;
  const ir::Type type = isScalar ? common_.type : ir::Type::None;
  scopes_.declareRegister(
      {.name = name_.text, .declarator = {name_.offset, last.end()}, .type = type, .scope = common_.scope}, count_,
      isParameter || type == ir::Type::None);
  if (isParameter && count_ == ir::kNone) function.registerParameters.push_back(scopes_.resolve(name_.text).id);
}

void VariableBuilder::declareVariable() {
  ir::Variable& variable = module_.variables.emplace_back(common_);
  variable.name = name_.text;
  variable.isArray = !dimensions_.empty();
  variable.size = uint64_t{ir::bitWidth(variable.type)} / 8 * vectorLength_;
  if (!isAligned_) variable.alignment = std::max(1U, static_cast<uint32_t>(variable.size));
  for (const uint64_t length : dimensions_) variable.size *= length;
  // The members of a range of variables stay unknown names.
  if (count_ == ir::kNone) scopes_.declareVariable(variable);
  if (!scopes_.inFunction()) {
    module_.globals.push_back(&variable);
    return;
  }
  ir::Function& function = scopes_.function();
  (function.bodySource.begin == 0 ? function.parameters : function.variables).push_back(&variable);
}

void VariableBuilder::openList() { ++listDepth_; }

// An inner list may be short, and its padding is not worked out.
void VariableBuilder::closeList() {
  if (--listDepth_ == 0 || isRegister_) return;
  ir::Variable& variable = module_.variables.back();
  uint64_t rowSize = uint64_t{ir::bitWidth(variable.type)} / 8 * vectorLength_;
  for (const uint64_t length : dimensions_ | std::views::drop(listDepth_)) rowSize *= length;
  if (rowSize == 0 || variable.initializer.size() % rowSize != 0) variable.initializerKnown = false;
}

void VariableBuilder::element(const Expression& value) {
  if (isRegister_) throw SyntaxError(name_.offset, "a register cannot have an initializer");
  ir::Variable& variable = module_.variables.back();
  const auto bits = value.understood && value.names.empty() ? value.bitsAs(variable.type) : std::nullopt;
  if (!bits) variable.initializerKnown = false;
  if (!variable.initializerKnown) return;
  for (unsigned shift = 0; shift < ir::bitWidth(variable.type); shift += 8) {
    variable.initializer.push_back(static_cast<uint8_t>(bits.value_or(0) >> shift));
  }
}

void VariableBuilder::endInitializer() {
  if (isRegister_) return;
  ir::Variable& variable = module_.variables.back();
  if (variable.size == 0 && variable.initializerKnown) variable.size = variable.initializer.size();
}

void VariableBuilder::end(const Lexeme& last) {
  const ir::Span statement{common_.declaration.begin, last.end()};
  for (ir::Variable& variable : module_.variables | std::views::drop(firstVariable_)) variable.declaration = statement;
  if (!isRegister_) return;
  for (auto& declaration : scopes_.function().declarations | std::views::drop(firstRegister_)) {
    declaration.statement = statement;
  }
}

}  // namespace ptxopt::grammar
