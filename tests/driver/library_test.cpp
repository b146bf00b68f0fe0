#include <future>
#include <ptx-opt/ptx_opt.hpp>

#include "tests/driver/programs.h"

namespace ptxopt::tests {

TEST_CASE("the library gives what the command line does") {
  const Optimized result = optimizePtx(kModule + '\0', "--arch=sm_90 --stats");
  const ProcessResult expected = ptxOpt({"--arch=sm_90", "--stats"}, kModule);
  CHECK(static_cast<bool>(result));
  CHECK(result.text == expected.out);
  CHECK(result.diagnostics == expected.err);
  CHECK(contains(optimizePtx(kModule, "--measure --report=json").diagnostics, "\"registers\""));
}

TEST_CASE("each kind of failure has a status and a message") {
  const auto check = [](const Optimized& result, ptxopt_status status, const char* message) {
    CHECK(result.status == status);
    CHECK(result.text.empty());
    CHECK_MESSAGE(contains(result.diagnostics, message), result.diagnostics);
  };
  check(optimizePtx(kHeader + "?"), PTXOPT_BAD_INPUT, "<input>:4:1: error");
  check(optimizePtx({}), PTXOPT_BAD_INPUT, "empty");
  check(optimizePtx(kModule, "-o file"), PTXOPT_BAD_OPTIONS, "-o");
  check(optimizePtx(kModule, "--measure --ptxas=false"), PTXOPT_FAILED, "false");
}

TEST_CASE("threads do not disturb each other") {
  const std::string module = readFile(sourcePath("tests/workloads/carry/bn254_mul.llvm22.ptx")) + kernelNamed("small");
  std::vector<std::future<Optimized>> calls;
  calls.reserve(16);
  for (int call = 0; call < 16; ++call) {
    calls.push_back(std::async(std::launch::async, optimizePtx, module, call % 2 == 0 ? "-O0" : "-j2"));
  }
  const std::string optimized = optimizePtx(module).text;
  CHECK(isOptimized(optimized));
  for (size_t call = 0; call < calls.size(); ++call) {
    CHECK(calls[call].get().text == (call % 2 == 0 ? module : optimized));
  }
}

TEST_CASE("the C example") {
  const std::string example = buildPath("bin/ptx-opt-example");
  CHECK(isOptimized(succeeded(runProcess({example}, kModule)).out));
  CHECK(runProcess({example, "-O0"}, kModule).out == kModule);
  CHECK(runProcess({example}, "nonsense").status == PTXOPT_BAD_INPUT);
}

}  // namespace ptxopt::tests
