// A file under tests/cases: PTX or LLVM IR, with comments that say what the optimizer must make of it.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "driver/optimize.h"

namespace ptxopt::tests {

struct CaseFile {
  // LLVM IR goes through llc. Throws if it cannot.
  explicit CaseFile(const std::filesystem::path& path);

  [[nodiscard]] bool says(std::string_view key) const;
  // What is wrong with the output by the file's comments, or an empty string.
  [[nodiscard]] std::string unmetExpectations(const driver::Result& result) const;

  std::string ptx;
  driver::Options options;
  std::vector<std::pair<std::string, std::string>> directives;  // `// key: argument`
};

std::vector<std::filesystem::path> allCaseFiles();

}  // namespace ptxopt::tests
