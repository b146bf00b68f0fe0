#include "tests/support/corpus.h"

#include "driver/files.h"
#include "tests/support/rewrite.h"
#include "tests/support/subcases.h"

namespace ptxopt::tests {

// What needs ptxas takes minutes, and is in the benchmark.
TEST_CASE("the corpus comes out byte for byte with no passes, and settles with all") {
  static const auto kFiles = readCorpus();
  if (kFiles.empty()) MESSAGE(std::string(kNoCorpus));
  for (const CorpusFile& file : kFiles) {
    expectNoProblems(file.name, [&]() -> std::string {
      const std::string ptx = driver::readFile(file.path);
      if (driver::optimize(ptx, {.passes = {}}).text != ptx) return "it changes with no passes";
      const driver::Options options{.passOptions = {.arch = file.arch}, .verifyEach = true};
      return secondRunChange(driver::optimize(ptx, options), options).substr(0, 200);
    });
  }
}

}  // namespace ptxopt::tests
