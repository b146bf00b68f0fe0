#include <boost/algorithm/string/replace.hpp>
#include <csignal>
#include <regex>

#include "tests/driver/programs.h"

namespace ptxopt::tests {
namespace {

namespace fs = std::filesystem;

// The shim, with a ptxas that first keeps a copy of each module that it is given.
class SpiedShim {
 public:
  explicit SpiedShim(const std::string& prelude = "") {
    writeFile(input, kModule);
    writeScript(folder / "spy", R"(for word; do
  if grep -qs '^.version' "./$word" "/$word"; then cat "$word" >>seen; fi
done
)" + prelude + "\nexec ptxas \"$@\"\n");
  }

  // Runs in the folder.
  ProcessResult run(const Words& arguments, const std::string& flags = "", std::string_view standardInput = {}) const {
    writeFile(folder / "seen", "");
    return runProcess(Words{"env", "-C", folder.path(), "PTX_OPT_PTXAS=" + folder / "spy", "PTX_OPT_FLAGS=" + flags,
                            buildPath("bin/ptx-opt-ptxas")} +
                          arguments,
                      standardInput);
  }
  [[nodiscard]] std::string seen() const { return readFile(folder / "seen"); }

  TemporaryFolder folder;
  std::string input = folder / "in";
};

const Words kPlain{"-arch=sm_90", "in", "-o", "out"};

}  // namespace

TEST_CASE("the argument lists of real producers") {
  for (const char* line : {
           "-m64 -O3 -lineinfo --gpu-name sm_90 --output-file out in -c",                                      // clang
           "-v --compile-only --fmad false -maxrregcount=64 --generate-line-info -arch=sm_90 -m64 in -o out",  // nvcc
           "-lineinfo --fmad=false -v --gpu-name=sm_90a in -o out",                                            // Triton
           "in -o out -arch=sm_90a --warn-on-spills -v",                                                       // XLA
           "--generate-line-info --compile-only --verbose --gpu-name sm_90 --output-file out in",  // CUDA.jl
           "-arch sm_90 in -o out --opt-level 2",                                                  // MLIR
           "--options-file options -o out",
           "-arch=sm_90 -e k in -o out --ptx-opt-measure",
       }) {
    CAPTURE(line);
    const SpiedShim shim;
    writeFile(shim.folder / "options", "-arch=sm_90\n\"in\"\n");
    writeFile(shim.folder / "out", kHeader);  // An old output must not be taken for an input.
    const ProcessResult result = succeeded(shim.run(split(line, ' ')));
    CHECK(!contains(result.err, "ptx-opt"));
    CHECK(isOptimized(shim.seen().substr(shim.seen().rfind(".entry"))));
    CHECK(readFile(shim.folder / "out").starts_with("\177ELF"));
    CHECK(readFile(shim.input) == kModule);
  }
}

TEST_CASE("standard input, and two inputs") {
  const SpiedShim shim;
  succeeded(shim.run({"-arch=sm_90", "-", "in", "-o", "out"}, "", kHeader + kernelNamed("piped")));
  CHECK(isOptimized(shim.seen()));
  CHECK(contains(shim.seen(), "piped("));
  CHECK(contains(shim.seen(), " k("));
}

TEST_CASE("builds for debugging are left alone") {
  for (const char* flags : {"-O0", "-O 0", "--opt-level=0", "-g --dont-merge-basicblocks", "--device-debug"}) {
    const SpiedShim shim;
    CHECK(!contains(shim.run(kPlain + split(flags, ' ')).err, "ptx-opt"));
    CHECK_MESSAGE(shim.seen() == kModule, flags);
  }
}

TEST_CASE("the input is rewritten only on request") {
  const SpiedShim shim;
  const Words check{"-arch=compute_90", "-m64", "in"};
  succeeded(shim.run(check));
  CHECK(readFile(shim.input) == kModule);
  succeeded(shim.run(check, "--in-place"));
  const std::string once = readFile(shim.input);
  CHECK(isOptimized(once));
  succeeded(shim.run(kPlain + Words{"--ptx-opt-in-place"}));
  CHECK(readFile(shim.input) == once);
}

TEST_CASE("the version text is ptxas's, and one line that build tools will not mistake for it") {
  const std::string real = runProcess({"ptxas", "--version"}).out;
  const std::string text = succeeded(SpiedShim().run({"--version"}, "--relaxed-nans")).out;
  REQUIRE(text.starts_with(real));
  const std::string added = text.substr(real.size());
  CHECK(contains(added, "--relaxed-nans"));
  CHECK(!std::regex_search(added, std::regex(R"(release \d|V\d+\.\d)")));
}

TEST_CASE("ptxas's messages and status come through as for the original") {
  const SpiedShim shim;
  writeFile(shim.input, boost::replace_first_copy(kModule, "ret;", "frobnicate;"));
  const ProcessResult real = runProcess(Words{"env", "-C", shim.folder.path(), "ptxas"} + kPlain);
  const ProcessResult result = shim.run(kPlain);
  CHECK(result.status == 255);
  CHECK(result.err == real.err);

  const SpiedShim talkative(R"(echo "about $2" >&2; echo out)");
  const ProcessResult talk = succeeded(talkative.run(kPlain));
  CHECK(talk.err == "about in\n");
  CHECK(talk.out == "out\n");
}

TEST_CASE("a build goes on with the original, unless it is strict") {
  const auto check = [](const SpiedShim& shim, const std::string& flags, const std::string& reason) {
    const std::string original = readFile(shim.input);
    const ProcessResult result = succeeded(shim.run(kPlain, flags));
    CHECK_MESSAGE(result.err.starts_with("ptx-opt: note: ptxas gets the original PTX: "), result.err);
    CHECK_MESSAGE(contains(result.err, reason), result.err);
    CHECK(!contains(result.err, "warning"));
    CHECK(shim.seen().ends_with(original));
    CHECK(readFile(shim.input) == original);
    CHECK(shim.run(kPlain, flags + " --strict").status == 1);
  };
  check(SpiedShim("grep -q 12345 \"$2\" || { echo warning >&2; exit 255; }"), "--in-place",
        "refused the optimized PTX");
  check(SpiedShim(), "--frobnicate", "--frobnicate");
  const SpiedShim lenient("exit 0");
  writeFile(lenient.input, kModule + "? warning\n");
  check(lenient, "", "in:14:1: unexpected '?'");
}

TEST_CASE("a crash of isolated work is an exception") {
  CHECK_THROWS_WITH(driver::runIsolated([] { raise(SIGKILL); }), "the work ended with status 137");
}

TEST_CASE("the shim never takes a shim for ptxas") {
  const TemporaryFolder folder;
  const std::string shim = buildPath("bin/ptx-opt-ptxas");
  std::string path = "PATH=";
  for (const char* name : {"link", "copy", "script"}) {
    fs::create_directory(folder / name);
    path += folder / name + ':';
  }
  fs::create_symlink(shim, folder / "link/ptxas");
  fs::copy_file(shim, folder / "copy/ptxas");
  writeScript(folder / "script/ptxas", "exec '" + shim + "' \"$@\"\n");
  const std::string real = runProcess({"ptxas", "--version"}).out;
  const std::string text =
      succeeded(runProcess({"env", path + driver::environmentVariable("PATH"), "ptxas", "-V"})).out;
  CHECK(text.starts_with(real));
  CHECK(split(text, '\n').size() == split(real, '\n').size() + 1);
}

TEST_CASE("a shadow toolkit leads to its own ptxas") {
  const TemporaryFolder folder;
  fs::create_directories(folder / "cuda/bin/crt");
  fs::create_directories(folder / "cuda/nvvm");
  writeScript(folder / "cuda/bin/ptxas", "echo this one\n");
  for (const char* toolkit : {"cuda", "cuda", "shadow"}) {
    succeeded(ptxOpt({"--shadow-toolkit", folder / "shadow", "--cuda-path", folder / toolkit}));
  }
  CHECK(fs::equivalent(folder / "shadow/nvvm", folder / "cuda/nvvm"));
  CHECK(fs::equivalent(folder / "shadow/bin/crt", folder / "cuda/bin/crt"));
  CHECK(runProcess({folder / "shadow/bin/ptxas", "--version"}).out.starts_with("this one\nThrough ptx-opt"));

  CHECK(contains(ptxOpt({"--shadow-toolkit", folder / "cuda", "--cuda-path", folder / "cuda"}).err, "neither empty"));
  CHECK(fs::is_regular_file(fs::symlink_status(folder / "cuda/bin/ptxas")));
}

}  // namespace ptxopt::tests
