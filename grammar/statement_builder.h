// Builds the statements of a function body from the pieces that the parser hands over.
#pragma once

#include "grammar/scopes.h"
#include "grammar/terms.h"

namespace ptxopt::grammar {

enum class Group : uint8_t { Vector, Address };

class StatementBuilder {
 public:
  StatementBuilder(ir::Module& module, Scopes& scopes) : module_(module), scopes_(scopes) {}

  void openScope(const Lexeme& brace);
  void closeScope(const Lexeme& brace);

  void begin(const Lexeme& first);
  void negateGuard() { current().guardNegated = true; }
  void guard(const Lexeme& name);
  void head(const Lexeme& word) { head_ = word; }
  void label(const Lexeme& colon);
  void directive(const Lexeme& name);
  void end(ir::Statement::Kind kind, const Lexeme& last);

  void modifier(const Lexeme& token);
  void endModifiers();
  void nextSlot();
  void openGroup(Group group);
  void closeGroup();
  void operand(const Expression& expression);
  void giveUp() { current().opaque = true; }
  void endInstruction(const Lexeme& semicolon);

 private:
  // An immediate, whose bits depend on a type that is known only at the end of the instruction.
  struct Literal {
    size_t operand;
    Expression::Literal kind;
  };

  ir::Statement& current() { return scopes_.function().body.back(); }
  const ir::Mnemonic& mnemonic() { return *current().mnemonic; }
  ir::Operand& add(ir::Operand::Kind kind, uint32_t id, uint32_t offset);
  void addName(const Lexeme& name, const Expression& expression);
  bool typeLiterals();
  [[nodiscard]] bool fitsMnemonic(const ir::Statement& statement) const;
  [[nodiscard]] bool fitsSlot(const ir::Statement& statement, const ir::Operand& operand) const;
  void makeOpaque();

  ir::Module& module_;
  Scopes& scopes_;
  WordMap<const ir::Mnemonic*> mnemonics_;  // Spares the table's lock.
  Lexeme head_;
  uint32_t guardOffset_ = 0;
  std::string spacedSpelling_;
  uint8_t slot_ = 0;
  std::vector<Group> groups_;
  std::vector<uint32_t> offsets_;  // Of each operand.
  std::vector<Literal> literals_;
};

}  // namespace ptxopt::grammar
