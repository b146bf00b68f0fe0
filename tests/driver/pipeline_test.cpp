#include <algorithm>

#include "driver/measure.h"
#include "driver/messages.h"
#include "tests/driver/programs.h"

namespace ptxopt::tests {
namespace {

using ir::Operand;
using passes::PassContext;

ir::Position positionOf(const PassContext& context, ir::Opcode opcode) {
  const auto& body = context.function.body;
  return static_cast<ir::Position>(std::ranges::find(body, opcode, &ir::Statement::opcode) - body.begin());
}

void eraseAdd(PassContext& context) {
  const ir::Position add = positionOf(context, ir::Opcode::Add);
  context.remark(false, positionOf(context, ir::Opcode::St), "a store stays");
  if (add == context.function.body.size()) return;
  context.remark(true, add, "an add goes");
  context.rewriter.erase(add);
}

void changeForEver(PassContext& context) {
  context.count("runs");
  context.rewriter.markChanged();
}

driver::Options only(passes::Pass pass) {
  return {.passes = {{.name = "test", .run = pass}}, .passOptions = {.remarks = true}, .verifyEach = true};
}

std::string remarksOn(const std::string& module) {
  return driver::formatRemarks("in.ptx", driver::optimize(module, only(eraseAdd)));
}

}  // namespace

TEST_CASE("a pass runs until it changes nothing, and no more") {
  static int runs = 0;
  const passes::Pass count = [](PassContext&) { ++runs; };
  driver::optimize(kModule, {.passes = {{.run = eraseAdd}, {.run = count}, {.run = count}}});
  CHECK(runs == 1);
  driver::optimize(kModule, {.passes = {{.run = count}, {.run = eraseAdd}}});
  CHECK(runs == 3);
}

TEST_CASE("rounds are bounded") {
  const driver::Counts counts = driver::optimize(kModule, only(changeForEver)).counts();
  CHECK(counts.at("runs") == driver::kMaxRounds);
  CHECK(counts.at("pipeline.unsettled") == 1);
}

TEST_CASE("a function that is not understood is left alone") {
  const std::string module = kHeader + ".entry k()\n{\n.novel 1;\nret;\n}\n";
  CHECK(driver::optimize(module, only(changeForEver)).counts().empty());
}

TEST_CASE("each remark is made once, at the line of the user's source if that is known") {
  CHECK(remarksOn(kModule) == "in.ptx:10:2: optimized: an add goes\nin.ptx:11:2: missed: a store stays\n");
  std::string located = kModule + ".file 1 \"a.cu\"\n.file 2 \"dir\\b c.h\", 1, 2\n";
  located.insert(located.find("add.u32"), ".loc 1 7 3\n");
  located.insert(located.find("st.global"), ".loc 2 40 9\n");
  CHECK(remarksOn(located) == "a.cu:7:3: optimized: an add goes\ndir\\b c.h:40:9: missed: a store stays\n");
}

TEST_CASE("the verifier names what a pass broke") {
  static const char* mnemonic = nullptr;
  static unsigned width = 0;
  const auto faultOf = [](const char* spelling, unsigned bits) -> std::string {
    mnemonic = spelling;
    width = bits;
    try {
      driver::optimize(kModule, only([](PassContext& context) {
                         const Operand sum = context.rewriter.temporary(32);
                         const Operand addend = width == 0 ? Operand::immediate(1) : context.rewriter.temporary(width);
                         context.rewriter.insertBefore(2, context.rewriter.make(mnemonic, {sum, addend, addend}));
                       }));
      return "";
    } catch (const std::logic_error& error) {
      return error.what();
    }
  };
  CHECK(faultOf("add.u32", 0).empty());
  CHECK(faultOf("add.u32", 64) == "after test on k: statement 2 (add.u32): a register has the wrong type");
  CHECK(contains(faultOf("add.u32", 32), "nothing has written"));
  CHECK(contains(faultOf("addc.u32", 0), "nothing sets the carry flag"));
  CHECK(contains(faultOf("mad.lo.u32", 0), "wrong number of operands"));
  CHECK(contains(faultOf("add.novel.u32", 0), "not in the opcode table"));
}

TEST_CASE("measuring keeps, for each function, only the passes that help it") {
  // One pass takes out a store that ptxas would keep. The other adds eight, but only to `hurt` and to `callee`.
  const passes::Pass help = [](PassContext& context) {
    const ir::Position store = positionOf(context, ir::Opcode::St);
    const auto& body = context.function.body;
    if (store != body.size() && !body[store].has(ir::Modifier::Volatile)) context.rewriter.erase(store);
  };
  const passes::Pass hurt = [](PassContext& context) {
    if (context.function.name == "fine" || context.function.name == "caller" || context.function.changed) return;
    const Operand address = context.function.body[positionOf(context, ir::Opcode::St)].operands[0];
    for (int copy = 0; copy < 8; ++copy) {
      context.rewriter.insertBefore(positionOf(context, ir::Opcode::Ret),
                                    context.rewriter.make("st.volatile.global.u32", {address, Operand::immediate(7)}));
    }
  };
  const driver::Options options{.passes = {{.name = "hurt", .run = hurt}, {.name = "help", .run = help}}};
  std::string module = kHeader + kernelNamed("fine") + kernelNamed("hurt");
  SUBCASE("kernels alone") {}
  SUBCASE("with a callee") {
    module += kernelNamed("callee").replace(0, 15, ".func") +
              ".entry caller(.param .u64 q)\n{\n.reg .b64 a;\nld.param.u64 a, [q];\n"
              "{ .param .u64 x; st.param.u64 [x], a; call callee, (x); }\nret;\n}\n";
  }
  driver::Gauge gauge({}, module);
  REQUIRE(contains(driver::optimize(module, options).text, "volatile"));
  const driver::Result result = driver::optimizeMeasured(module, options, gauge);
  CHECK(!contains(result.text, "volatile"));
  CHECK(result.functions[1].counts.contains("measure.pass-skipped"));
  const driver::SassSizes& after = gauge.sizesOf(result.text);
  for (const char* name : {"fine", "hurt"}) CHECK(after.at(name).isBetterThan(gauge.before().at(name)));
}

}  // namespace ptxopt::tests
