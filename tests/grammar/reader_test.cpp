#include "grammar/reader.h"

#include <spdlog/fmt/fmt.h>

#include <boost/algorithm/string/replace.hpp>
#include <map>

#include "driver/ptxas.h"
#include "ir/printer.h"
#include "tests/driver/programs.h"

namespace ptxopt::tests {
namespace {

using namespace std::string_literals;

std::string inKernel(const std::string& body) {
  return kHeader + ".entry k()\n{\n.reg .b32 r<9>; .reg .f32 f<9>; .reg .b64 d<9>; .reg .pred p<3>;\n" + body + "\n}\n";
}

// "line:column: message", or empty.
std::string errorIn(const std::string& text) {
  try {
    grammar::read(text);
    return "";
  } catch (const grammar::ReadError& error) {
    return fmt::format("{}:{}: {}", error.line, error.column, error.what());
  }
}

// The instructions of a kernel with that body.
class Body {
 public:
  explicit Body(const std::string& text) : module_(grammar::read(inKernel(text))) {
    std::erase_if(module_->functions[0].body,
                  [](const ir::Statement& statement) { return !statement.isInstruction(); });
  }
  const ir::Statement& operator[](size_t index) const { return module_->functions[0].body.at(index); }

 private:
  std::unique_ptr<ir::Module> module_;
};

}  // namespace

TEST_CASE("rare syntax that ptxas accepts comes out as it went in") {
  const std::string text = readFile(sourcePath("tests/grammar/rare_syntax.ptx"));
  CHECK_NOTHROW((void)driver::Ptxas{.arguments = {"-arch=sm_90"}}.assemble(text));
  CHECK(ir::print(*grammar::read(text)) == text);
  CHECK_NOTHROW(
      (void)driver::Ptxas{.arguments = {"-arch=sm_90"}}.assemble(succeeded(ptxOpt({"--verify-each"}, text)).out));
}

TEST_CASE("the header gives the target") {
  const ir::Target target = grammar::read(".version 8.7 .target sm_90a, debug .address_size 64")->target;
  CHECK(fmt::format("{} {}{} {} {}", target.version, target.sm, target.suffix, target.debug, target.addressBits) ==
        "87 90a true 64");
}

TEST_CASE("immediates have the bits that ptxas gives them") {
  const std::map<std::string, uint64_t> cases{{"mov.u32 r1, 0x1FU", 31},
                                              {"mov.u32 r1, 017", 15},
                                              {"mov.u32 r1, 0b101", 5},
                                              {"mov.u32 r1, -1", 0xFFFFFFFF},
                                              {"mov.u32 r1, 0x100000002", 2},
                                              {"mov.u32 r1, 5 - -3 + WARP_SZ", 40},
                                              {"mov.f32 f1, -.5", 0xBF000000},
                                              {"mov.f32 f1, 0d3FF0000000000000", 0x3F800000},
                                              {"mov.b32 r1, 0F3F800000", 0x3F800000},
                                              {"mov.f64 d1, 1e0", 0x3FF0000000000000},
                                              {"ld.u32 r1, [d1+-4]", static_cast<uint64_t>(-4)}};
  for (const auto& [text, bits] : cases) {
    const Body body(text + ';');
    CHECK_MESSAGE((!body[0].opaque && body[0].operands[1].bits == bits), text);
  }
}

TEST_CASE("what is not fully understood is opaque") {
  for (const char* text :
       {"mov.u32 r1, -7 % 3;", "mov.u32 r1, r2+4;", "mov.u32 r1, ~0;", "mov.u32 r1, 1 ? 2 : 3;",
        "mov.f64 d1, 0f3F800000;", "mov.b64 d1, {1.0, r1};", "st.f32 [d1], d2;", "add.novel.u32 r1, r2, r3;",
        "novel r1;", "add.u32 r1, r2;", "add.u32 r1, r2, r99;", ".reg .v2 .b32 v; mov.b32 v.x, r1;",
        "mov.b64 {r1, r1}, d1;", "ld.v4.u32 {r1, r2, r1, r3}, [d1];", "setp.lt.u32 p1|p1, r1, r2;"}) {
    CHECK_MESSAGE(Body(text)[0].opaque, text);
  }
  CHECK(Body("ld .b32 /* any order */ .global r1, [d1];")[0].is(ir::Opcode::Ld));
}

TEST_CASE("names are resolved as ptxas does") {
  const auto sameRegister = [](const std::string& text) {
    const Body body(text);
    REQUIRE((body[0].operands[0].isRegister() && body[1].operands[0].isRegister()));
    return body[0].operands[0].id == body[1].operands[0].id;
  };
  CHECK(sameRegister("mov.u32 r1, 0; mov.u32 r01, 0;"));
  CHECK(!sameRegister(".reg .b32 r01; mov.u32 r1, 0; mov.u32 r01, 0;"));
  CHECK(!sameRegister("mov.u32 r1, 0; { .reg .b32 r<3>; mov.u32 r1, 0; }"));
  CHECK(sameRegister("mov.u32 r5, 0; { .reg .b32 r<3>; mov.u32 r5, 0; }"));
  CHECK(sameRegister("mov.u32 r1, 0; { mov.u32 r1, 0; .reg .b32 r1; }"));
  CHECK(sameRegister("mov.u32 r1, 0; { .reg .b32 r1; } mov.u32 r1, 0;"));
  CHECK(!sameRegister("{ .reg .b32 add; mov.u32 add, 0; } { .reg .b32 add; mov.u32 add, 0; }"));
  CHECK(sameRegister(".reg .b32 x<4000000000>; mov.u32 x3999999999, 0; mov.u32 x3999999999, 0;"));
  CHECK(!sameRegister(".reg .b32 x<4000000000>; mov.u32 x3999999999, 0; mov.u32 x3, 0;"));
  const Body siblings("{ bra L; L: } { bra L; L: }");
  CHECK(siblings[0].operands[0].id != siblings[1].operands[0].id);
}

TEST_CASE("variables have their size, alignment and bytes") {
  const auto module = grammar::read(kHeader +
                                    ".const .u16 a[] = {1, 0x302};\n.global .align 8 .v2 .f32 b[3][2];\n"
                                    ".global .u64 c = generic(a);\n.global .u8 d[2][2] = {{1}, {2}};");
  CHECK(module->globals[0]->initializer == std::vector<uint8_t>{1, 0, 2, 3});
  CHECK(module->globals[0]->size == 4);
  CHECK(module->globals[0]->alignment == 2);
  CHECK(module->globals[1]->size == 48);
  CHECK(!module->globals[2]->initializerKnown);
  CHECK(!module->globals[3]->initializerKnown);
}

TEST_CASE("errors name their place and cause") {
  const std::map<std::string, std::string> cases{
      {"", "0:0: the input is empty"},
      {"\177ELF\2\1", "cubin"},
      {"\x50\xED\x55\xBA", "fatbin"},
      {"; ModuleID = 'a'", "LLVM IR"},
      {"BC\xC0\xDE", "LLVM IR"},
      {"\xFF\xFE.\0v\0"s, "UTF-16"},
      {"\x1F\x8B\x08\0\0\1"s, "binary"},
      {"int main();", "1:1: unexpected 'int', expected '.version'"},
      {".version 8.0", "no .target"},
      {kHeader + "#include <a>", "4:1: unexpected '#' (ptxas runs no C preprocessor"},
      {kHeader + "/* a", "4:1: unexpected comment that is never closed"},
      {inKernel("bra L; { L: }"), "7:5: there is no label 'L'"},
      {inKernel("mov.u32 r1, 1\nret;"), "8:1: unexpected 'ret'; is a ';' missing before it?"},
      {inKernel("ret\xC2\xA0;"), "7:4: unexpected byte 0xc2 (PTX is plain ASCII)"},
      {inKernel("L: L:"), "7:4: the label 'L' is defined twice"},
      {inKernel(".reg .b32 r<2>;"), "7:11: the registers 'r' are declared twice"},
      {inKernel("@r1 ret;"), "7:2: the guard 'r1'"},
      {inKernel("mov.u32 r1, 09;"), "7:13: a number with a leading 0 is octal"},
      {boost::replace_all_copy(inKernel("  ?"), "\n", "\r\n"), "7:3: unexpected '?'"},
      {boost::replace_all_copy(inKernel("  ?"), "\n", "\r"), "7:3: unexpected '?'"}};
  for (const auto& [text, message] : cases) CHECK_MESSAGE(contains(errorIn(text), message), errorIn(text));
}

TEST_CASE("a kernel that is cut short anywhere is refused") {
  for (size_t size = kHeader.size() + 1; size + 1 < kModule.size(); ++size) {
    CHECK_MESSAGE(!errorIn(kModule.substr(0, size)).empty(), kModule.substr(0, size));
  }
}

TEST_CASE("in a huge module, only braces outside comments have to match") {
  const std::string huge = kModule + "// {" + std::string(size_t{33} << 20, ' ') + "\n";
  CHECK(errorIn(huge).empty());
  CHECK(errorIn(huge + ".entry e() { ret;") == "15:18: unexpected end of file, expected '}'");
}

TEST_CASE("nesting is limited, above what ptxas takes") {
  CHECK(errorIn(inKernel(std::string(1700, '{') + std::string(1700, '}'))).empty());
  for (const std::string& text :
       {inKernel(std::string(100'000, '{')), inKernel("mov.u32 r1, " + std::string(100'000, '(')),
        kHeader + ".global .b8 a[] = " + std::string(100'000, '{')}) {
    CHECK(contains(errorIn(text), "nested too deeply"));
  }
}

}  // namespace ptxopt::tests
