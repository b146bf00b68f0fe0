#include "grammar/parser_base.h"

#include "PtxParser.h"

namespace ptxopt::grammar {
namespace {

std::string describe(const Lexeme& token) {
  switch (token.type) {
    case Scanner::kEnd: return "end of file";
    case PtxParser::UNCLOSED_COMMENT: return "comment that is never closed";
    case PtxParser::STRAY:
      if (token.text == "#") return "'#' (ptxas runs no C preprocessor, and neither does ptx-opt)";
      if (token.text == "\"") return "string that is never closed";
      if (token.text == "\033") return "escape character, as in text copied from a terminal";
      if (const auto byte = static_cast<uint8_t>(token.text[0]); byte < ' ' || byte > '~') {
        return fmt::format("byte {:#04x} (PTX is plain ASCII)", byte);
      }
      [[fallthrough]];
    default: return fmt::format("'{}'", token.text.substr(0, 60));
  }
}

bool followsUnendedLine(const Lexeme& last, const Lexeme& next) {
  if (last.text.empty() || next.text.empty()) return false;
  const std::string_view gap(last.text.end(), next.text.begin());
  const bool startsStatement = next.type == PtxParser::WORD || next.text == "@" || next.text == "}";
  return startsStatement && gap.find_first_of("\r\n") != std::string_view::npos &&
         last.text.find_first_of(";{},:") != 0;
}

}  // namespace

void ParserBase::fail(std::optional<size_t> expected) {
  std::string message = "unexpected " + describe(next());
  if (followsUnendedLine(last(), next())) {
    message += "; is a ';' missing before it?";
  } else if (expected && *expected != Scanner::kEnd) {
    std::string name = getVocabulary().getDisplayName(*expected);
    if (*expected == PtxParser::WORD) name = "a name";
    if (*expected == PtxParser::INTEGER || *expected == PtxParser::DECIMAL_FLOAT) name = "a number";
    if (*expected == PtxParser::SPACE) name = "a state space";
    message += ", expected " + name;
  }
  throw SyntaxError(next().offset, message);
}

}  // namespace ptxopt::grammar
