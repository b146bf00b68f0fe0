#include "grammar/reader.h"

#include <algorithm>
#include <array>

#include "PtxParser.h"

namespace ptxopt::grammar {
namespace {

using namespace std::string_view_literals;

struct Signature {
  std::string_view start;
  std::string_view message;
};

constexpr auto kOtherFormats = std::to_array<Signature>({
    {"\177ELF", "this is a cubin or another ELF file, not PTX; `cuobjdump -xptx all` extracts any PTX in it"},
    {"\x50\xED\x55\xBA", "this is a fatbin, not PTX; `cuobjdump -xptx all` extracts any PTX in it"},
    {"BC\xC0\xDE", "this is LLVM IR (bitcode), not PTX; compile it with llc first"},
    {"\xFF\xFE", "this is UTF-16 text; save it as ASCII or UTF-8"},
    {"\xFE\xFF", "this is UTF-16 text; save it as ASCII or UTF-8"},
});

bool looksLikeLlvmIr(std::string_view text) {
  constexpr std::array kStarts{";"sv, "source_filename"sv, "target "sv, "define "sv, "declare "sv, "@"sv, "%"sv};
  return std::ranges::any_of(kStarts, [&](std::string_view start) { return text.starts_with(start); });
}

void refuseOtherFormats(std::string_view text) {
  for (const Signature& format : kOtherFormats) {
    if (text.starts_with(format.start)) throw ReadError(std::string(format.message));
  }
  const size_t first = text.find_first_not_of(" \t\r\n\f");
  if (first == std::string_view::npos) throw ReadError("the input is empty");
  if (text.substr(0, 16).find('\0') != std::string_view::npos) throw ReadError("this is a binary file, not PTX");
  if (looksLikeLlvmIr(text.substr(first))) throw ReadError("this is LLVM IR, not PTX; compile it with llc first");
}

// Parsing a huge module only to find that it was cut short would take seconds. Scanning it does not.
void refuseHugeFragment(std::string_view text) {
  constexpr size_t kHugeBytes = size_t{32} << 20;
  if (text.size() < kHugeBytes || std::ranges::count(text, '{') == std::ranges::count(text, '}')) return;
  ptrdiff_t depth = 0;
  for (Scanner scanner(text); scanner.next().type != Scanner::kEnd; scanner.advance()) {
    depth += scanner.next().type == PtxParser::OPEN_BRACE ? 1 : 0;
    depth -= scanner.next().type == PtxParser::CLOSE_BRACE ? 1 : 0;
  }
  if (depth > 0) throw SyntaxError(static_cast<uint32_t>(text.size()), "unexpected end of file, expected '}'");
}

ReadError located(const SyntaxError& error, std::string_view text) {
  const std::string_view before = text.substr(0, error.offset);
  const size_t lineStart = before.find_last_of("\r\n") + 1;
  const char lineEnd = text.find('\n') == std::string_view::npos ? '\r' : '\n';
  ReadError result(error.what());
  result.line = static_cast<size_t>(std::ranges::count(before, lineEnd)) + 1;
  result.column = error.offset - lineStart + 1;
  result.sourceLine = text.substr(lineStart, text.find_first_of("\r\n", error.offset) - lineStart);
  return result;
}

}  // namespace

void checkSize(size_t bytes) {
  if (bytes > kMaxInputBytes) {
    throw ReadError("the input is larger than the limit of " + std::to_string(kMaxInputBytes >> 20) + " MiB");
  }
}

std::unique_ptr<ir::Module> read(std::string text) {
  checkSize(text.size());
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());
  text.resize(text.find_last_not_of('\0') + 1);
  refuseOtherFormats(text);

  auto module = std::make_unique<ir::Module>(std::move(text));
  try {
    refuseHugeFragment(module->source);
    PtxParser parser(nullptr);
    parser.attach(*module);
    parser.module();
  } catch (const SyntaxError& error) {
    throw located(error, module->source);
  }
  return module;
}

}  // namespace ptxopt::grammar
