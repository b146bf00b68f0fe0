// Builds variables and register declarations from the pieces that the parser hands over.
#pragma once

#include "grammar/scopes.h"
#include "grammar/terms.h"

namespace ptxopt::grammar {

class VariableBuilder {
 public:
  VariableBuilder(ir::Module& module, Scopes& scopes) : module_(module), scopes_(scopes) {}

  void begin(const Lexeme& first);
  void linkage(const Lexeme& token);
  void space(const Lexeme& token);
  void pointeeSpace(const Lexeme& token);
  void qualifier(const Lexeme& token);
  void alignment(const Lexeme& number);
  void name(const Lexeme& token);
  void range(const Lexeme& count);
  void dimension(const Expression& length);
  void openDimension();
  void declare(const Lexeme& last);
  void openList();
  void closeList();
  void element(const Expression& value);
  void endInitializer();
  void end(const Lexeme& last);

  // The start and linkage of the declaration under way, which may turn out to be a function's.
  [[nodiscard]] const ir::Variable& common() const { return common_; }

 private:
  void declareRegister(const Lexeme& last);
  void declareVariable();

  ir::Module& module_;
  Scopes& scopes_;
  ir::Variable common_;  // What all names in the statement share.
  bool isRegister_ = false;
  bool isPointer_ = false;
  bool isAligned_ = false;
  uint32_t vectorLength_ = 1;
  size_t firstVariable_ = 0;
  size_t firstRegister_ = 0;
  Lexeme name_;
  uint32_t count_ = ir::kNone;
  std::vector<uint64_t> dimensions_;  // 0 where unknown.
  unsigned listDepth_ = 0;
};

}  // namespace ptxopt::grammar
