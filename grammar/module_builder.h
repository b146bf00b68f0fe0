// Builds the module's header and its functions from the pieces that the parser hands over.
#pragma once

#include "grammar/variable_builder.h"

namespace ptxopt::grammar {

class ModuleBuilder {
 public:
  ModuleBuilder(ir::Module& module, Scopes& scopes, const VariableBuilder& variables)
      : module_(module), scopes_(scopes), variables_(variables) {}

  void version(const Lexeme& number);
  void target(const Lexeme& word);
  void addressSize(const Lexeme& number);

  void beginFunction(bool isKernel);
  void endResults();
  void nameFunction(const Lexeme& name);
  void endHead(const Lexeme& last) { scopes_.function().source.end = last.end(); }
  void beginBody(const Lexeme& brace);
  void endBody(const Lexeme& brace);
  // Does nothing outside a function.
  void endFunction();
  // Refuses a module that was cut short.
  void endModule(const Lexeme& last, const Lexeme& next);

 private:
  ir::Module& module_;
  Scopes& scopes_;
  const VariableBuilder& variables_;
  std::vector<ir::Statement> scratch_;  // Each body grows in here, and is then moved to memory of its own size.
};

}  // namespace ptxopt::grammar
