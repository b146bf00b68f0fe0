// A PTX module. Names are resolved, and everything remembers the source bytes that it came from.
#pragma once

#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "ir/statement.h"
#include "ir/target.h"

namespace ptxopt::ir {

enum class Linkage : uint8_t { Internal, Visible, External, Weak, Common };

struct Variable {
  std::string_view name;
  Space space = Space::Global;
  Linkage linkage = Linkage::Internal;
  Type type = Type::None;
  uint32_t alignment = 1;
  uint64_t size = 0;  // In bytes; 0 for an array of unknown length.
  bool isArray = false;
  uint32_t pointeeAlignment = 0;  // Of a parameter marked .ptr; otherwise 0.
  Space pointeeSpace = Space::Generic;
  std::vector<uint8_t> initializer;  // The leading bytes; the rest are zero.
  bool initializerKnown = true;      // False if it holds an address or an expression.
  ScopeId scope = 0;
  Span declaration;        // The whole statement, which may declare others too.
  Span alignmentSource;    // The number after .align; if there is none, the empty span where `.align N` would go.
  uint32_t users = 0;      // How many functions name it.
  bool realigned = false;  // A pass raised `alignment`.
};

struct Symbol {
  // Special is a register such as %tid.x that never changes; Changing is one such as %clock, or any unknown one.
  enum class Kind : uint8_t { Variable, Label, Special, Changing, Other };

  std::string_view name;  // Empty for a label that a pass made.
  Kind kind = Kind::Other;
  Variable* variable = nullptr;
};

// One name or range in a .reg statement.
struct RegisterDeclaration {
  std::string_view name;
  Span statement;
  Span declarator;  // `%r<9>`
  Type type = Type::None;
  ScopeId scope = 0;
  bool shadowed = false;  // An inner declaration hides one of its names.
  bool removed = false;
};

struct Register {
  std::string_view name;  // Empty if a pass made it.
  uint32_t declaration = kNone;
  Type type = Type::None;
  // Read or written in ways that the statements do not show: a parameter, a vector, or an operand of an
  // asynchronous or unknown instruction. Nothing is known of its value.
  bool pinned = false;
};

struct Function {
  [[nodiscard]] bool hasBody() const { return !bodySource.empty(); }
  [[nodiscard]] Type typeOf(RegisterId id) const { return registers[id].type; }
  // True of results too.
  [[nodiscard]] bool isParameter(const Variable& variable) const {
    return variable.declaration.begin >= source.begin && variable.declaration.begin < bodySource.begin;
  }
  RegisterId addRegister(Type type);
  SymbolId addLabel();

  std::string_view name;
  bool isKernel = false;
  Linkage linkage = Linkage::Internal;
  std::vector<Variable*> parameters;  // Those in .param space.
  std::vector<Variable*> results;
  std::vector<RegisterId> registerParameters;
  std::vector<RegisterId> registerResults;
  std::vector<Variable*> variables;  // Declared in the body.
  std::vector<RegisterDeclaration> declarations;
  std::vector<Register> registers{{.type = Type::Pred}};  // The carry flag, then in order of first mention.
  std::vector<Symbol> symbols;
  std::vector<ScopeId> scopeParents{kNone};
  std::vector<Statement> body;  // Without the outer braces.
  std::vector<Span> erased;     // The source of statements that are gone, in order.
  Span source;
  Span bodySource;         // With the braces.
  bool understood = true;  // False if its control flow or one of its directives is unknown.
  bool changed = false;
};

// Views into `source` stay valid, so a module is neither copied nor moved.
struct Module {
  explicit Module(std::string text) : source(std::move(text)) {}

  std::string source;
  Target target;
  std::vector<Function> functions;
  std::deque<Variable> variables;  // Of every scope.
  std::vector<Variable*> globals;  // Those declared outside functions.
  MnemonicTable mnemonics;
};

// The kind of a name that nothing declares.
Symbol::Kind kindOfUndeclared(std::string_view name);

}  // namespace ptxopt::ir
