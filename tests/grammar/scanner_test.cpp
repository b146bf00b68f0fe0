#include "grammar/scanner.h"

#include <doctest/doctest.h>

#include <array>
#include <random>

#include "PtxLexer.h"
#include "driver/files.h"
#include "tests/support/files.h"

namespace ptxopt::tests {
namespace {

using Tokens = std::vector<std::array<size_t, 3>>;  // Type, offset and length.

Tokens byTable(const std::string& text) {
  Tokens tokens;
  for (grammar::Scanner scanner(text); scanner.next().type != grammar::Scanner::kEnd;) {
    scanner.advance();
    tokens.push_back({scanner.last().type, scanner.last().offset, scanner.last().text.size()});
  }
  return tokens;
}

Tokens byGeneratedLexer(const std::string& text) {
  antlr4::ANTLRInputStream input(text);
  Tokens tokens;
  grammar::PtxLexer lexer(&input);
  for (const auto& token : lexer.getAllTokens()) {
    tokens.push_back({token->getType(), token->getStartIndex(), token->getStopIndex() + 1 - token->getStartIndex()});
  }
  return tokens;
}

}  // namespace

TEST_CASE("the scanner agrees with the generated lexer on compilers' output") {
  for (const char* compiler : {"llvm14", "llvm22", "nvcc"}) {
    const std::string text =
        driver::readFile(sourcePath("tests/workloads/carry") / ("bn254_mul." + std::string(compiler) + ".ptx"));
    CHECK(byTable(text) == byGeneratedLexer(text));
  }
}

TEST_CASE("the scanner agrees with the generated lexer on tokens that run into each other") {
  const auto pieces =
      split(R"(.version .ver .reg .b32 . :: : / * /* */ // " # line @ @@DWARF @@D 0 0x 0b 0f 3F80 0000 1 9 e E - + U )"
            R"(WARP_SZ WARP % $ _ a ld .2d < = ! & | ; {)",
            ' ');
  std::mt19937 random(1);
  for (int round = 0; round < 2000; ++round) {
    // Some texts are longer than the scanner's batches.
    std::string text;
    for (size_t count = random() % (round % 10 == 0 ? 900 : 12); count > 0; --count) {
      const unsigned kind = random() % 10;
      text += kind == 0 ? std::string(1, static_cast<char>(random() % 128)) : pieces[random() % pieces.size()];
      if (kind == 1) text += random() % 2 == 0 ? ' ' : '\n';
    }
    REQUIRE_MESSAGE(byTable(text) == byGeneratedLexer(text), text);
  }
  const std::string dense(5000, ',');
  CHECK(byTable(dense) == byGeneratedLexer(dense));
}

}  // namespace ptxopt::tests
