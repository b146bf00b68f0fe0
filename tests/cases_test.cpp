#include "driver/messages.h"
#include "tests/support/case_file.h"
#include "tests/support/files.h"
#include "tests/support/rewrite.h"
#include "tests/support/subcases.h"

namespace ptxopt::tests {
namespace {

std::string problemsWith(const CaseFile& file) {
  const driver::Result result = driver::optimize(file.ptx, file.options);
  std::string problems = file.unmetExpectations(result) + secondRunChange(result, file.options) +
                         behaviourChange(file.ptx, result.text, file.options.passOptions);
  const driver::Ptxas ptxas = ptxasFor(file.ptx);
  try {
    const driver::Assembly assembly = ptxas.assemble(result.text);
    const bool hasFloats = file.ptx.find(".f32") != std::string::npos || file.ptx.find(".f64") != std::string::npos;
    if (file.says("shrinks") || (hasFloats && result.text != file.ptx)) {
      const auto before = ptxas.sass(file.ptx);
      const auto after = ptxas.disassemble(assembly);
      problems += fusionChange(before, after);
      if (file.says("shrinks") && totalSize(after) >= totalSize(before)) problems += "the SASS does not shrink\n";
    }
  } catch (const driver::AssemblyError& error) {
    problems += error.what();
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

}  // namespace ptxopt::tests
