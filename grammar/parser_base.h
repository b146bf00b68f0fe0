// The superclass of the generated parser. It gives the grammar's actions their builders, and it hides the members of
// antlr4::Parser that the generated rules call, so that they allocate nothing and read straight from the scanner.
// That depends on the shape of the code that ANTLR 4.13 generates.
#pragma once

// fmt needs the macro EOF, which ANTLR takes away.
#include <spdlog/fmt/fmt.h>
// Then:
#include <antlr4-runtime.h>

#include "grammar/module_builder.h"
#include "grammar/reader.h"
#include "grammar/scanner.h"
#include "grammar/statement_builder.h"

namespace ptxopt::grammar {

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Woverloaded-virtual"
class ParserBase : public antlr4::Parser {
 public:
  explicit ParserBase(antlr4::TokenStream* unused) : Parser(unused) {}

  // Call this before the start rule.
  void attach(ir::Module& module) { input_.emplace(module); }

 protected:
  using Kind = ir::Statement::Kind;

  const Lexeme& last() { return input().scanner.last(); }
  const Lexeme& next() { return input().scanner.next(); }
  Terms& terms() { return input().terms; }
  VariableBuilder& variables() { return input().variables; }
  StatementBuilder& statements() { return input().statements; }
  ModuleBuilder& modules() { return input().modules; }

  // These take other parameters than ANTLR's virtual functions of the same names, so calls to them are inlined.
  // NOLINTBEGIN(readability-identifier-naming, readability-convert-member-functions-to-static)
  struct Calls {
    const Calls* operator->() const { return this; }
    [[nodiscard]] size_t LA(int /*one*/) const { return parser->next().type; }
    [[nodiscard]] antlr4::Token* LT(int /*offset*/) const { return nullptr; }
    void sync(ParserBase* /*parser*/) const {}
    void reportMatch(ParserBase* /*parser*/) const {}
    [[noreturn]] void recoverInline(ParserBase* /*parser*/) const { parser->fail(); }
    [[noreturn]] void reportError(ParserBase* /*parser*/, const std::exception& /*error*/) const { parser->fail(); }
    void recover(ParserBase* /*parser*/, const std::exception_ptr& /*error*/) const {}
    template <typename Context>
    [[nodiscard]] Context* createInstance(antlr4::ParserRuleContext* /*parent*/, size_t /*state*/) const {
      return nullptr;
    }

    ParserBase* parser;
  };
  struct NoViableAltException {
    [[noreturn]] explicit NoViableAltException(ParserBase* parser) { parser->fail(); }
  };

  void enterRule(const void* /*context*/, int /*state*/, int /*rule*/) {
    if (++depth_ > kMaxNesting) throw SyntaxError(next().offset, "nested too deeply");
  }
  void exitRule(int /*hides*/ = 0) { --depth_; }
  void enterOuterAlt(const void* /*context*/, int /*alternative*/) {}
  void setState(int /*state*/) {}
  void consume(int /*hides*/ = 0) { input().scanner.advance(); }
  template <typename TokenType>
  void match(TokenType type) {
    if (next().type != type) fail(type);
    consume();
  }

  Calls _input{this};
  Calls _errHandler{this};
  Calls _tracker{this};
  // NOLINTEND(readability-identifier-naming, readability-convert-member-functions-to-static)

 private:
  struct Input {
    explicit Input(ir::Module& module)
        : scanner(module.source),
          scopes(module.source.size()),
          variables(module, scopes),
          statements(module, scopes),
          modules(module, scopes, variables) {}

    Scanner scanner;
    Scopes scopes;
    Terms terms;
    VariableBuilder variables;
    StatementBuilder statements;
    ModuleBuilder modules;
  };

  Input& input() { return *input_; }  // NOLINT(bugprone-unchecked-optional-access)
  [[noreturn]] void fail(std::optional<size_t> expected = std::nullopt);

  std::optional<Input> input_;
  unsigned depth_ = 0;
};
#pragma GCC diagnostic pop

}  // namespace ptxopt::grammar
