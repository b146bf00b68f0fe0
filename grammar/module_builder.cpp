#include "grammar/module_builder.h"

#include <charconv>

#include "grammar/scanner.h"

namespace ptxopt::grammar {
namespace {

unsigned leadingNumber(std::string_view text) {
  unsigned number = 0;
  std::from_chars(text.begin(), text.end(), number);
  return number;
}

}  // namespace

void ModuleBuilder::version(const Lexeme& number) {
  const unsigned minor = leadingNumber(number.text.substr(number.text.find('.') + 1));
  module_.target.version = (10 * leadingNumber(number.text)) + std::min(minor, 9U);
}

void ModuleBuilder::target(const Lexeme& word) {
  ir::Target& target = module_.target;
  if (word.text == "debug") target.debug = true;
  if (!word.text.starts_with("sm_") && !word.text.starts_with("compute_")) return;
  // A later .target may allow more, but only for what follows it.
  const unsigned sm = leadingNumber(word.text.substr(word.text.find('_') + 1));
  if (target.sm != 0 && target.sm <= sm) return;
  target.sm = sm;
  target.suffix = word.text.ends_with('a') ? "a" : word.text.ends_with('f') ? "f" : "";
}

void ModuleBuilder::addressSize(const Lexeme& number) {
  module_.target.addressBits = static_cast<unsigned>(integerValue(number));
}

void ModuleBuilder::beginFunction(bool isKernel) {
  ir::Function& function = module_.functions.emplace_back();
  function.isKernel = isKernel;
  function.linkage = variables_.common().linkage;
  function.source.begin = variables_.common().declaration.begin;
  scopes_.beginFunction(function);
}

void ModuleBuilder::endResults() {
  ir::Function& function = scopes_.function();
  function.results.swap(function.parameters);
  function.registerResults.swap(function.registerParameters);
}

void ModuleBuilder::nameFunction(const Lexeme& name) { scopes_.function().name = name.text; }

void ModuleBuilder::beginBody(const Lexeme& brace) {
  if (!scopes_.inFunction()) throw SyntaxError(brace.offset, "unexpected '{' outside a function");
  scopes_.function().bodySource = {brace.offset, brace.offset};
  scopes_.function().body.swap(scratch_);
}

void ModuleBuilder::endBody(const Lexeme& brace) {
  ir::Function& function = scopes_.function();
  function.source.end = function.bodySource.end = brace.end();
  function.body.swap(scratch_);
  function.body.assign(std::move_iterator(scratch_.begin()), std::move_iterator(scratch_.end()));
  function.registers.shrink_to_fit();
  scratch_.clear();
  endFunction();
}

void ModuleBuilder::endFunction() {
  if (scopes_.inFunction()) scopes_.endFunction();
}

void ModuleBuilder::endModule(const Lexeme& last, const Lexeme& next) {
  if (next.type != Scanner::kEnd) return;
  const bool lacksBody = scopes_.inFunction() && scopes_.function().linkage != ir::Linkage::External;
  if (lacksBody || last.text.starts_with('.')) throw SyntaxError(next.offset, "unexpected end of file");
  if (module_.target.sm == 0) throw SyntaxError(0, "the module has no .target directive that names a GPU");
  endFunction();
}

}  // namespace ptxopt::grammar
