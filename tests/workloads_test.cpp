#include "tests/support/workloads.h"

#include "driver/files.h"
#include "grammar/reader.h"
#include "tests/support/files.h"
#include "tests/support/rewrite.h"
#include "tests/support/subcases.h"

namespace ptxopt::tests {
namespace {

using driver::readFile;

// The compiler's own PTX checks the interpreter, and the optimized PTX the passes.
std::string problemsWith(const std::string& ptx, const HostKernel& host) {
  if (std::string wrong = disagreementWithHost(ptx, host, 40); !wrong.empty()) return "as compiled, " + wrong;
  const driver::Options options{.passOptions = {.arch = 90}};
  const driver::Result result = driver::optimize(ptx, options);
  return disagreementWithHost(result.text, host, 200) + assemblyProblem(ptx, result.text) +
         secondRunChange(result, options) + newDependence(*grammar::read(ptx), *grammar::read(result.text), 20);
}

std::string problemsAfterOptimizing(const std::string& ptx, driver::Options options) {
  options.verifyEach = true;
  return rewriteProblems(ptx, driver::optimize(ptx, options), options);
}

}  // namespace

TEST_CASE("workloads compute what their host builds do, before and after") {
  static const auto kWorkloads = allWorkloads();
  REQUIRE(kWorkloads.size() >= 14);
  for (const Workload& workload : kWorkloads) {
    expectNoProblems(workload.label(), [&] {
      const HostKernel host(workload.source);
      std::string problems;
      for (const auto& file : workload.files) {
        const std::string found = problemsWith(readFile(file), host);
        if (!found.empty()) problems += compilerOf(file) + ": " + found;
      }
      return problems;
    });
  }
}

TEST_CASE("idioms keep their behaviour") {
  static const auto kIdioms = allIdioms();
  REQUIRE(!kIdioms.empty());
  for (const Idiom& idiom : kIdioms) {
    expectNoProblems(idiom.name,
                     [&] { return problemsAfterOptimizing(readFile(idiom.folder / "in.ptx"), idiom.options); });
  }
}

TEST_CASE("the interpreter agrees that each idiom's edit is exact") {
  static const auto kIdioms = allIdioms();
  for (const Idiom& idiom : kIdioms) {
    expectNoProblems(idiom.name, [&] {
      // An edit is not ptx-opt's output, and may branch differently.
      return resultChange(*grammar::read(readFile(idiom.folder / "in.ptx")),
                          *grammar::read(readFile(idiom.folder / "best.ptx")), idiom.options.passOptions, 200);
    });
  }
}

TEST_CASE("traps keep their behaviour") {
  const auto files = filesUnder(sourcePath("tests/traps/kernels"), ".ptx");
  REQUIRE(files.size() >= 26);
  for (const auto& file : files) {
    expectNoProblems(file.stem(), [&] { return problemsAfterOptimizing(readFile(file), {}); });
  }
}

}  // namespace ptxopt::tests
