#include <regex>

#include "driver/pass_table.h"
#include "tests/driver/programs.h"

namespace ptxopt::tests {

namespace fs = std::filesystem;

TEST_CASE("the standard streams are the default") {
  const ProcessResult result = succeeded(ptxOpt({}, kModule));
  CHECK(isOptimized(result.out));
  CHECK(result.err.empty());
  CHECK(ptxOpt({"-", "-o", "-"}, kModule).out == result.out);
  CHECK(ptxOpt({}, result.out).out == result.out);
}

TEST_CASE("options choose the passes") {
  CHECK(ptxOpt({"-O0"}, kModule).out == kModule);
  CHECK(isOptimized(ptxOpt({"-O2", "--verify-each", "--arch=sm_90a"}, kModule).out));
  CHECK(isOptimized(ptxOpt({"--passes=copies,dead-code"}, kModule).out));
  CHECK(ptxOpt({"--passes=copies"}, kModule).out == kModule);
  CHECK(ptxOpt({"--passes=copies,dead-code", "--skip-pass", "dead-code", "-"}, kModule).out == kModule);
  const std::string list = succeeded(ptxOpt({"--print-passes"})).out;
  for (const driver::PassInfo& pass : driver::allPasses()) CHECK(contains(list, pass.summary));
}

TEST_CASE("a debug module passes through") {
  const std::string module = ".version 8.0\n.target sm_80, debug\n.address_size 64\n" + kernelNamed("k");
  const ProcessResult result = ptxOpt({"--remarks"}, module);
  CHECK(result.out == module);
  CHECK(contains(result.err, "<stdin>:5:1: missed: left alone: the module is marked debug"));
}

TEST_CASE("inspection goes to standard error") {
  const auto says = [](const std::string& option, const std::string& expected) {
    const ProcessResult result = ptxOpt({"--passes=dead-code", option}, kModule);
    CHECK(isOptimized(result.out));
    CHECK_MESSAGE(contains(result.err, expected), result.err);
  };
  says("--stats", " 1 dead-code.instructions\n");
  says("--time-passes", "%  dead-code\n");
  says("--print-after-all", "// After dead-code on k\n.visible .entry k(");
}

TEST_CASE("bad usage has status 2 and names the fault") {
  for (const std::string option : {"--frobnicate", "--passes=frobnicate", "--skip-pass=frobnicate", "--arch=frobnicate",
                                   "--report=frobnicate", "--assume-aligned=12", "--arch=sm_9", "--arch=sm_90x"}) {
    const ProcessResult result = ptxOpt({option}, kModule);
    CHECK_MESSAGE(result.status == 2, option);
    CHECK_MESSAGE(contains(result.err, option.substr(option.find('=') + 1)), result.err);
    CHECK(result.out.empty());
  }
}

TEST_CASE("the manual and the man page cover every option") {
  const std::string help = succeeded(ptxOpt({"--help"})).out;
  const std::string manual = readFile(sourcePath("docs/command-line.md"));
  const std::string page = std::regex_replace(readFile(sourcePath("docs/ptx-opt.1")), std::regex(R"(\\-)"), "-");
  const std::regex option("--[a-z-]+");
  REQUIRE(contains(help, "--measure"));
  for (std::sregex_iterator at(help.begin(), help.end(), option); at != std::sregex_iterator(); ++at) {
    CHECK_MESSAGE((contains(manual, at->str()) && contains(page, at->str())), at->str());
  }
  CHECK(ptxOpt({"--version"}).out.starts_with("ptx-opt 0."));
}

TEST_CASE("an error shows its place and leaves the output alone") {
  const TemporaryFolder folder;
  writeFile(folder / "in.ptx", kHeader + ".entry k()\n{\n\tret ];\n}\n");
  writeFile(folder / "out.ptx", "old");
  const ProcessResult result = ptxOpt({folder / "in.ptx", "-o", folder / "out.ptx"});
  CHECK(result.status == 1);
  CHECK(result.err == folder / "in.ptx" + ":6:6: error: unexpected ']'\n\tret ];\n\t    ^\n");
  CHECK(readFile(folder / "out.ptx") == "old");
  CHECK(contains(ptxOpt({folder / "none.ptx"}).err, "No such file"));
  CHECK(contains(ptxOpt({folder.path()}).err, "Is a directory"));
  CHECK(!contains(ptxOpt({}, kHeader + "\033[2J").err, "\033"));
}

TEST_CASE("the output may be the input, and keeps its links and permissions") {
  const TemporaryFolder folder;
  writeFile(folder / "real.ptx", kModule);
  fs::permissions(folder / "real.ptx", fs::perms{0660});
  fs::create_symlink("real.ptx", folder / "link.ptx");
  succeeded(ptxOpt({folder / "link.ptx", "-o", folder / "link.ptx"}));
  CHECK(fs::is_symlink(folder / "link.ptx"));
  CHECK(isOptimized(readFile(folder / "real.ptx")));
  CHECK(fs::status(folder / "real.ptx").permissions() == fs::perms{0660});
}

TEST_CASE("a write that fails leaves no part of the output") {
  const TemporaryFolder folder;
  writeFile(folder / "out.ptx", "old");
  const Words limited{
      "sh", "-c", R"(ulimit -f 8; exec "$@")", "sh", buildPath("bin/ptx-opt"), "-o", folder / "out.ptx"};
  const ProcessResult result = runProcess(limited, kModule + std::string(100'000, '\n'));
  CHECK(result.status == 1);
  CHECK(contains(result.err, "cannot write"));
  CHECK(readFile(folder / "out.ptx") == "old");
  CHECK(filesUnder(folder.path(), "").size() == 1);
  CHECK(contains(ptxOpt({"-o", "/dev/full"}, kModule).err, "No space left"));
}

TEST_CASE("an input over the limit is refused") {
  const TemporaryFolder folder;
  writeFile(folder / "huge.ptx", kModule);
  fs::resize_file(folder / "huge.ptx", size_t{5} << 30);
  CHECK(contains(ptxOpt({folder / "huge.ptx"}).err, "limit of 256 MiB"));
  CHECK(contains(ptxOpt({"/dev/zero"}).err, "limit of 256 MiB"));
}

TEST_CASE("several inputs") {
  const TemporaryFolder folder;
  const Words inputs{folder / "a.ptx", folder / "bad.ptx", folder / "c.ptx"};
  for (const std::string& input : inputs) writeFile(input, input == inputs[1] ? "bad" : kModule);
  CHECK(ptxOpt(inputs).status == 2);
  CHECK(contains(ptxOpt({inputs[0], folder / "other/a.ptx", "-o", folder / "out/"}).err, "two inputs"));

  CHECK(ptxOpt(inputs + Words{"-o", folder / "out/"}).status == 1);
  CHECK(isOptimized(readFile(folder / "out/c.ptx")));
  CHECK(!fs::exists(folder / "out/bad.ptx"));
  CHECK(readFile(inputs[0]) == kModule);

  succeeded(ptxOpt({"--in-place", inputs[0], inputs[2]}));
  CHECK(isOptimized(readFile(inputs[0])));
  CHECK(isOptimized(readFile(inputs[2])));
}

TEST_CASE("the number of threads changes nothing") {
  const std::string workload = readFile(sourcePath("tests/workloads/carry/bn254_mul.llvm22.ptx"));
  const std::string kernel = workload.substr(workload.find(".visible .entry k("));
  std::string module = kHeader;
  for (int index = 0; index < 12; ++index) {
    module +=
        std::string(kernel).insert(kernel.find('('), std::to_string(index)) + kernelNamed("s" + std::to_string(index));
  }
  const ProcessResult alone = succeeded(ptxOpt({"--stats", "--remarks"}, module));
  const ProcessResult together = succeeded(ptxOpt({"--stats", "--remarks", "-j4"}, module));
  CHECK(alone.out != module);
  CHECK(together.out == alone.out);
  CHECK(together.err == alone.err);
}

}  // namespace ptxopt::tests
