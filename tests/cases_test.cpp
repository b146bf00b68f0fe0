#include "driver/messages.h"
#include "tests/support/case_file.h"
#include "tests/support/files.h"
#include "tests/support/rewrite.h"
#include "tests/support/snippets.h"
#include "tests/support/subcases.h"

namespace ptxopt::tests {
namespace {

size_t sassSize(const std::string& ptx) {
  size_t total = 0;
  for (const driver::SassFunction& function : ptxasFor(ptx).sass(ptx)) total += function.size();
  return total;
}

std::string problemsWith(const CaseFile& file) {
  const driver::Result result = driver::optimize(file.ptx, file.options);
  std::string problems = file.unmetExpectations(result) + rewriteProblems(file.ptx, result, file.options);
  if (problems.empty() && file.says("shrinks") && sassSize(result.text) >= sassSize(file.ptx)) {
    problems = "the SASS does not shrink\n";
  }
  return problems.empty() ? "" : problems + "\nThe output:\n" + result.text + driver::formatStatistics(result);
}

}  // namespace

TEST_CASE("cases") {
  static const auto kFiles = allCaseFiles();
  REQUIRE(!kFiles.empty());
  for (const auto& path : kFiles) {
    expectNoProblems(path.lexically_relative(sourcePath("tests/cases")), [&] { return problemsWith(CaseFile(path)); });
  }
}

TEST_CASE("a rewrite that lets ptxas fuse is noticed, in every type") {
  for (const std::string type : {"f32", "f16x2"}) {
    const auto kernel = [&](const std::string& rounding) {
      return kernelWith("mul" + rounding + type + " %r5, %r1, %r2; add." + type +
                        " %r0, %r5, %r3; st.global.b32 [%out], %r0;");
    };
    CHECK(assemblyProblem(kernel(".rn."), kernel(".")).starts_with("fusion"));
    CHECK(assemblyProblem(kernel("."), kernel(".") + '\n') == "");
  }
}

}  // namespace ptxopt::tests
