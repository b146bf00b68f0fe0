// For tests that do the same to many files.
#pragma once

#include <doctest/doctest.h>

#include <string>

namespace ptxopt::tests {

// Runs `findProblems()`, which returns text, as a subcase that `ptx-opt-tests -sc=PATTERN` can select.
template <typename FindProblems>
void expectNoProblems(const std::string& name, FindProblems findProblems) {
  SUBCASE(name.c_str()) {
    std::string problems;
    try {
      problems = findProblems();
    } catch (const std::exception& error) {
      problems = error.what();
    }
    CHECK_MESSAGE(problems.empty(), problems);
  }
}

}  // namespace ptxopt::tests
