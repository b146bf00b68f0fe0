#include <boost/algorithm/string/replace.hpp>

#include "driver/optimize.h"
#include "tests/driver/programs.h"

namespace ptxopt::tests {
namespace {

using ir::Operand;

// Replaces each `neg`, puts an instruction after each `not`, and erases each `abs`.
void edit(passes::PassContext& context) {
  if (context.function.changed) return;
  passes::Rewriter& rewriter = context.rewriter;
  for (ir::Position at = 0; at < context.function.body.size(); ++at) {
    const ir::Statement& statement = context.function.body[at];
    const ir::Operands& operands = statement.operands;
    if (statement.is(ir::Opcode::Abs)) rewriter.erase(at);
    if (statement.is(ir::Opcode::Neg)) {
      rewriter.replace(at, rewriter.make("mul.lo.s32", {operands[0], operands[1], Operand::immediate(~uint64_t{0})}));
    }
    if (statement.is(ir::Opcode::Not)) {
      rewriter.insertAfter(at, rewriter.make("add.f32", {rewriter.temporary(32), operands[0], Operand::immediate(1)}));
    }
  }
}

std::string edited(const std::string& text) { return driver::optimize(text, {.passes = {{.run = edit}}}).text; }

const std::string kBefore = kHeader + R"(.entry k()
{
	.reg .b32 r<3>;
	neg.s32   r1,r2;  // one
	abs.s32 r1, r2;
	not.b32   r1,r2;  // two
	abs.s32 r1, r2; ret;
}
)";

const std::string kAfter = kHeader + R"(.entry k()
{
	.reg .b32 %opt_b32_<1>;
	.reg .b32 r<3>;
	mul.lo.s32 r1, r2, -1;  // one
	not.b32   r1,r2;  // two
	add.f32 %opt_b32_0, r1, 0f00000001;
	 ret;
}
)";

}  // namespace

TEST_CASE("only what changed is printed anew") { CHECK(edited(kBefore) == kAfter); }

TEST_CASE("new lines end as the file's do") {
  for (const char* ending : {"\r\n", "\r"}) {
    CHECK(edited(boost::replace_all_copy(kBefore, "\n", ending)) == boost::replace_all_copy(kAfter, "\n", ending));
  }
}

TEST_CASE("a byte order mark and trailing NULs are dropped") {
  CHECK(edited("\xEF\xBB\xBF" + kBefore + std::string(2, '\0')) == kAfter);
}

TEST_CASE("new names differ from those in the function") {
  CHECK(contains(edited(boost::replace_all_copy(kBefore, "// one", ".reg .b32 %opt_b32_0;")), "add.f32 %opt1_b32_0,"));
}

}  // namespace ptxopt::tests
