#include "driver/equivalence/equivalence.h"

#include <spdlog/fmt/fmt.h>

#include "driver/files.h"
#include "driver/process.h"
#include "grammar/reader.h"
#include "tests/fuzz/generator.h"
#include "tests/fuzz/mutator.h"
#include "tests/support/files.h"
#include "tests/support/rewrite.h"
#include "tests/support/snippets.h"
#include "tests/support/subcases.h"
#include "tests/support/workloads.h"

namespace ptxopt::tests {
namespace {

using doctest::Contains;
using driver::readFile;
using equivalence::Verdict;

// Of the last function.
Verdict verdictOn(const std::string& a, const std::string& b, const equivalence::CheckOptions& options = {}) {
  return equivalence::check(*grammar::read(a), *grammar::read(b), options).back();
}

// The word that follows the function's name.
std::string wordFor(const std::string& a, const std::string& b) {
  const std::string text = verdictOn(a, b).text();
  return text.substr(3, text.find_first_of(" :\n", 3) - 3);
}

std::string compareBodies(const std::string& a, const std::string& b) { return wordFor(kernelWith(a), kernelWith(b)); }

std::string storing(const std::string& body) { return body + "st.global.u32 [%out], %r0;"; }

// %r5 and %r6 start equal, and the loop runs one to four times.
std::string looping(const std::string& body) {
  return "mov.b32 %r5, %r1; mov.b32 %r6, %r1; mov.b32 %r0, 0; and.b32 %r7, %r2, 3; again:" + body +
         storing("setp.ne.u32 %p8, %r7, 0; sub.u32 %r7, %r7, 1; @%p8 bra again;");
}

}  // namespace

TEST_CASE("each trap is told from its wrong rewrite") {
  for (const auto& file : filesUnder(sourcePath("tests/traps/kernels"), ".ptx")) {
    const std::string wrong = readFile(sourcePath("tests/traps/wrong") / file.filename());
    for (uint64_t seed = 0; seed < 3; ++seed) {
      CHECK_MESSAGE(verdictOn(readFile(file), wrong, {.seed = seed}).kind == Verdict::Kind::Differs, file.string());
    }
  }
}

TEST_CASE("the optimized form of each carry workload is proved") {
  for (const Workload& workload : allWorkloads()) {
    if (workload.folder != "carry") continue;
    for (const auto& file : workload.files) {
      const std::string ptx = readFile(file);
      CHECK_MESSAGE(wordFor(ptx, driver::optimize(ptx, {.passOptions = {.arch = 90}}).text) == "proved", file.string());
    }
  }
}

TEST_CASE("spellings of a carry are proved equal") {
  CHECK(compareBodies(storing("add.u32 %r5, %r1, %r2; setp.lt.u32 %p1, %r5, %r1; mov.b32 %r0, %r3;"
                              "@%p1 add.u32 %r0, %r0, 1;"),
                      storing("add.cc.u32 %r5, %r2, %r1; addc.u32 %r0, %r3, 0;")) == "proved");
}

TEST_CASE("a difference that no test will meet is not proved away") {
  const std::string hash = "mul.lo.u32 %r5, %r1, 0x9e3779b1; xor.b32 %r5, %r5, %r2; mul.lo.u32 %r0, %r5, %r5;";
  const std::string rarely = "add.u32 %r6, %r0, 0x12345678; setp.eq.u32 %p1, %r6, 0x7654321;";
  CHECK(compareBodies(storing(hash), storing(hash + rarely + "@%p1 mov.b32 %r0, 0;")) == "tested");
  CHECK(compareBodies(storing(hash), storing(hash + rarely + "@%p1 ld.global.u32 %r6, [%in+1];")) == "tested");
  CHECK(compareBodies(storing(hash), storing(hash + rarely + "@%p1 trap;")) == "tested");
  CHECK(compareBodies(storing(hash), storing(hash + "ld.global.u32 %r6, [%in+4096];")) == "tested");
}

TEST_CASE("values that a loop carries are matched by induction") {
  const std::string step = "add.u32 %r5, %r5, %r3; add.u32 %r6, %r6, ";
  CHECK(compareBodies(looping("xor.b32 %r0, %r0, %r5;" + step + "%r3;"),
                      looping("xor.b32 %r0, %r0, %r6;" + step + "%r3;")) == "proved");
  CHECK(compareBodies(looping("xor.b32 %r0, %r0, %r5;" + step + "%r4;"),
                      looping("xor.b32 %r0, %r0, %r6;" + step + "%r4;")) == "differs");
}

TEST_CASE("a wider access needs evidence of alignment") {
  const auto sum = [](const std::string& loads) { return storing(loads + "add.u32 %r0, %r5, %r6;"); };
  CHECK(compareBodies(sum("ld.global.u32 %r5, [%in+24]; ld.global.u32 %r6, [%in+28];"),
                      sum("ld.global.v2.u32 {%r5, %r6}, [%in+24];")) == "proved");
  const std::string scalars = kernelWith(sum("ld.global.u32 %r5, [%out]; ld.global.u32 %r6, [%out+4];"));
  const std::string vector = kernelWith(sum("ld.global.v2.u32 {%r5, %r6}, [%out];"));
  CHECK(verdictOn(scalars, vector).detail.c_str() == Contains("misaligned"));
  CHECK(verdictOn(scalars, vector, {.assumedAlignment = 8}).holds());
}

TEST_CASE("where A stores what it never wrote, B may store anything") {
  const std::string padded = ".local .u32 x[2]; st.local.u32 [x], %r1; ld.local.u32 %r5, [x+4];";
  CHECK(compareBodies(storing(padded + "mov.b32 %r0, %r5;"), storing("mov.b32 %r0, 0;")) == "tested");
  CHECK(compareBodies(storing(padded + "mov.b32 %r0, %r1;"), storing("mov.b32 %r0, 0;")) == "differs");
  CHECK(compareBodies(storing("mov.b32 %r0, 0;"), storing("")) == "differs");
}

TEST_CASE("an undefined value is no difference, however rarely it shows") {
  const std::string zero = storing("mov.b32 %r0, 0;");
  const std::string test = "setp.ne.u32 %p1, %r8, 12345;";
  CHECK(compareBodies(storing(test + "selp.b32 %r0, 1, 0, %p1;"), zero) == "tested");
  CHECK(compareBodies(storing(test + "mov.b32 %r0, 0; @%p1 mov.b32 %r0, 1;"), zero) == "tested");
  CHECK(compareBodies(storing(test + "mov.b32 %r0, 1; @%p1 bra done; mov.b32 %r0, 0; done:"), zero) == "unknown");
  CHECK(compareBodies(storing("shfl.sync.bfly.b32 %r0, %r8, 1, 31, -1;"),
                      storing("shfl.sync.bfly.b32 %r0, %r1, 1, 31, -1;")) == "tested");
}

TEST_CASE("a quotient by zero is undefined") {
  const std::string division = "div.u32 %r0, %r1, %r2;";
  CHECK(compareBodies(storing(division), storing(division + "setp.eq.u32 %p1, %r2, 0; @%p1 mov.b32 %r0, 0;")) ==
        "tested");
}

TEST_CASE("an undefined value hides no difference beside it") {
  const auto packing = [](const std::string& low) {
    return storing("mov.b32 {%h1, %h2}, %r1; mov.b32 %r0, {%h8, " + low + "};");
  };
  CHECK(compareBodies(packing("%h1"), "mov.b16 %h8, 0;" + packing("%h2")) == "differs");
  CHECK(compareBodies("st.volatile.global.u32 [%in], %r1; @%p1 trap;", "st.volatile.global.u32 [%in], %r2;") ==
        "differs");
}

TEST_CASE("a generic pointer outside its variable is undefined, even where it meets another") {
  for (const unsigned distance : {0x100000, 0x400}) {
    const auto poking = [&](std::string_view take, std::string_view space) {
      return fmt::format(".local .u32 x; .global .u32 y[512]; {} %rd1, x; st{}.u32 [%rd1+{}], 0;", take, space,
                         distance);
    };
    CHECK(compareBodies(poking("cvta.local.u64", ""), poking("mov.u64", ".local")) == "unknown");
  }
}

TEST_CASE("pointers may alias") {
  const std::string load = "ld.global.u32 %r5, [%in+4];";
  const std::string store = "st.global.u32 [%out+4], %r1;";
  const std::string use = "st.global.u32 [%out+8], %r5;";
  CHECK(compareBodies(load + store + use, store + load + use) == "differs");
}

TEST_CASE("two volatile loads may see different values") {
  const std::string loads = "ld.volatile.global.u32 %r5, [%in]; ld.volatile.global.u32 %r6, [%in];";
  CHECK(compareBodies(storing(loads + "mov.b32 %r0, %r5;"), storing(loads + "mov.b32 %r0, %r6;")) == "differs");
}

TEST_CASE("the thread may be anywhere in the largest grid") {
  for (const auto& [index, mask] : {std::pair("%tid.x", 255), {"%tid.z", 0}, {"%ctaid.x", 0xffff}}) {
    const std::string read = fmt::format("mov.u32 %r0, {};", index);
    CHECK(compareBodies(storing(read), storing(read + fmt::format("and.b32 %r0, %r0, {};", mask))) == "differs");
  }
}

TEST_CASE("unknown instructions are uninterpreted but ordered") {
  const std::string shuffle = "shfl.sync.bfly.b32 %r0, %r1, 1, 31, -1;";
  CHECK(compareBodies(storing(shuffle), storing("mov.b32 %r5, %r1; shfl.sync.bfly.b32 %r0, %r5, 1, 31, -1;")) ==
        "proved");
  CHECK(compareBodies(storing(shuffle), storing("shfl.sync.bfly.b32 %r0, %r1, 2, 31, -1;")) == "differs");
  CHECK(compareBodies(storing(shuffle), storing("shfl.sync.bfly.b32 %r0, %r2, 1, 31, -1;")) == "differs");
  CHECK(compareBodies("future.a %r5; future.b %r6;", "future.b %r6; future.a %r5;") == "differs");
  const std::string load = "ld.global.u32 %r0, [%in+16];";
  CHECK(compareBodies(storing(load + "bar.sync 0;"), storing("bar.sync 0;" + load)) == "differs");
}

TEST_CASE("how an instruction is spelled is no difference") {
  const std::string shuffle = storing("shfl.sync.bfly.b32 %r0, %r1, 1, 31, -1;");
  CHECK(compareBodies(shuffle, storing("shfl.sync.bfly.b32 %r0, %r1, /* lane */ 0x1, 0x1f, -1;")) == "proved");
  CHECK(compareBodies(shuffle, storing("mov.b32 %r5, 31; shfl.sync.bfly.b32 %r0, %r1, 1, %r5, 0xffffffff;")) ==
        "tested");
  const std::string atomic = storing("atom.global.add.u32 %r0, [%in+-4], 1;");
  CHECK(compareBodies(atomic, storing("sub.u64 %rd1, %in, 4; atom.global.add.u32 %r0, [%rd1], 1;")) == "tested");
  CHECK(compareBodies(atomic, storing("atom.global.add.u32 %r0, [%in+4], 1;")) == "differs");
  CHECK(compareBodies("st.volatile.global.u32 [%out], %r1;", "st.volatile.b32 [%out], %r1;") == "tested");
  CHECK(compareBodies(storing("mov.u32 %r0, %lanemask_eq;"), storing("mov.u32 %r5, %laneid; shl.b32 %r0, 1, %r5;")) ==
        "tested");
}

TEST_CASE("calls are compared by what they pass and what they may change") {
  const auto passing = [](const std::string& local, const std::string& value, const std::string& ending) {
    return kernelWith(fmt::format(".local .u32 {0}; st.local.u32 [{0}], {1}; cvta.local.u64 %rd1, {0};"
                                  "{{ .param .u64 {0}_at; st.param.u64 [{0}_at], %rd1; call f, ({0}_at); }}"
                                  "ld.local.u32 %r0, [{0}]; {2}",
                                  local, value, storing(ending)),
                      ".extern .func f(.param .u64 p);");
  };
  CHECK(wordFor(passing("x", "%r1", ""), passing("y", "%r1", "")) == "tested");
  CHECK(wordFor(passing("x", "%r1", ""), passing("x", "%r2", "")) == "differs");
  CHECK(wordFor(passing("x", "%r1", ""), passing("x", "%r1", "mov.b32 %r0, %r1;")) == "differs");
  const std::string flip = ".func (.reg .b32 y) f(.reg .b32 x) { not.b32 y, x; }";
  CHECK(wordFor(kernelWith(storing("call (%r0), f, (5);"), flip), kernelWith(storing("mov.b32 %r0, -6;"), flip)) ==
        "tested");
}

TEST_CASE("a difference in what is not understood is unknown") {
  CHECK(compareBodies(storing("szext.clamp.u32 %r0, %r1, 8;"), storing("and.b32 %r0, %r1, 255;")) == "unknown");
  CHECK(compareBodies(storing("mov.b32 %r0, ~0;"), storing("mov.b32 %r0, -1;")) == "unknown");
  CHECK(compareBodies(storing("ex2.approx.f32 %r0, 0f00000000;"), storing("mov.b32 %r0, 0x3f800000;")) == "unknown");
  const auto reading = [](const std::string& name, const std::string& initializer) {
    return kernelWith(storing("ld.const.u32 %r0, [" + name + "];"), ".const .u32 " + name + initializer + ';');
  };
  CHECK(wordFor(reading("c", ""), reading("d", "")) == "unknown");
  CHECK(wordFor(reading("c", " = 2 * 3"), reading("c", " = 2 * 4")) == "unknown");
  const auto aliasing = [](const std::string& target) {
    return kernelWith("call f;", ".func g() {} .func h() { trap; } .func f(); .alias f, " + target + ';');
  };
  CHECK(wordFor(aliasing("g"), aliasing("g")) == "proved");
  CHECK(wordFor(aliasing("g"), aliasing("h")) == "unknown");
}

TEST_CASE("the same text is not proved if what it names differs") {
  const std::string lookUp = storing("ld.const.u32 %r0, [c];");
  CHECK(wordFor(kernelWith(lookUp, ".const .u32 c = 1;"), kernelWith(lookUp, ".const .u32 c = 1;")) == "proved");
  CHECK(wordFor(kernelWith(lookUp, ".const .u32 c = 1;"), kernelWith(lookUp, ".const .u32 c = 2;")) == "differs");
  CHECK(wordFor(kernelWith(lookUp, ".const .u32 c;"), kernelWith(lookUp, ".extern .const .u32 c;")) == "tested");
  const auto calling = [](const std::string& opcode) {
    return kernelWith(storing("call (%r0), f, (%r1);"), ".func (.reg .b32 y) f(.reg .b32 x) {" + opcode + " y, x; }");
  };
  CHECK(wordFor(calling("not.b32"), calling("not.b32")) == "proved");
  CHECK(wordFor(calling("not.b32"), calling("neg.s32")) == "differs");
}

TEST_CASE("no mutant that testing tells apart is proved") {
  unsigned proved = 0;
  unsigned differing = 0;
  for (uint64_t seed = 0; seed < 1500; ++seed) {
    equivalence::Random random(seed);
    const std::string original = generateProgram(seed);
    try {
      const std::string mutant = driver::optimize(mutate(original, random)).text;
      const bool isProved = verdictOn(original, mutant, {.inputs = 0}).kind == Verdict::Kind::Proved;
      const Verdict tested = verdictOn(original, mutant, {.inputs = 40, .stepLimit = 5000, .prove = false});
      if (isProved) ++proved;
      if (tested.kind == Verdict::Kind::Differs) ++differing;
      REQUIRE_MESSAGE((tested.holds() || !isProved), original, mutant, tested.text());
    } catch (const grammar::ReadError&) {
      continue;
    }
  }
  CHECK(proved > 100);
  CHECK(differing > 300);
}

TEST_CASE("a branch or an address that newly depends on data is noticed") {
  const std::string test = "setp.lt.u32 %p1, %r1, %r2;";
  const auto selecting = grammar::read(kernelWith(storing(test + "selp.b32 %r0, 1, 2, %p1;")));
  const auto branching =
      grammar::read(kernelWith(storing(test + "mov.b32 %r0, 1; @%p1 bra done; mov.b32 %r0, 2; done:")));
  const auto indexing = grammar::read(kernelWith(
      storing(test + "selp.b64 %rd1, 0, 4, %p1; mov.u64 %rd2, t; add.u64 %rd1, %rd1, %rd2; ld.const.u32 %r0, [%rd1];"),
      ".const .u32 t[2] = {1, 2};"));
  CHECK(newDependence(*selecting, *branching, 20) != "");
  CHECK(newDependence(*selecting, *indexing, 20) != "");
  CHECK(newDependence(*branching, *selecting, 20) == "");
}

TEST_CASE("ptx-equiv prints a line for each function, and its status sums them up") {
  const driver::TemporaryFolder folder;
  const auto run = [&](const std::string& a, const std::string& b) {
    driver::writeFile(folder / "a.ptx", a);
    driver::writeFile(folder / "b.ptx", b);
    return driver::runProcess({buildPath("bin/ptx-equiv"), folder / "a.ptx", folder / "b.ptx", "--inputs", "30"});
  };
  const std::string kernel = kernelWith(storing("popc.b32 %r0, %r1;"));
  const auto expect = [&](const std::string& other, int status, const std::string& start) {
    const driver::ProcessResult result = run(kernel, other);
    CHECK(result.status == status);
    CHECK(result.out.substr(0, start.size()) == start);
    return result;
  };
  expect(kernel, 0, "k: proved\n");
  expect(kernelWith(storing("brev.b32 %r5, %r1; popc.b32 %r0, %r5;")), 0, "k: tested (30 inputs)\n");
  CHECK(expect(kernelWith(storing("clz.b32 %r0, %r1;")), 1, "k: differs: A stores").out.c_str() ==
        Contains("  in = 0x"));
  expect(kernelWith(storing("popc.b32 %r0, %r1;"), ".func f() {}"), 2, "k: proved\nf: unknown: A does not define it\n");
  CHECK(expect(".version 8.0\n}", 2, "").err.c_str() == Contains("b.ptx:2:1"));
  const driver::ProcessResult endless = run(kernelWith("again: bra again;"), kernel);
  CHECK(endless.status == 2);
  CHECK(endless.out.c_str() == Contains("k: unknown: no input was found on which A is defined"));
}

}  // namespace ptxopt::tests
