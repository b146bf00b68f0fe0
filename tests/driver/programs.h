// What the tests of the programs share.
#pragma once

#include <doctest/doctest.h>

#include <string>
#include <vector>

#include "driver/files.h"
#include "driver/process.h"
#include "tests/support/files.h"

namespace ptxopt::tests {

using Words = std::vector<std::string>;
using driver::ProcessResult;
using driver::readFile;
using driver::runProcess;
using driver::TemporaryFolder;
using driver::writeFile;

inline const std::string kHeader = ".version 8.0\n.target sm_80\n.address_size 64\n";

// The optimizer deletes the line with this constant.
inline const std::string kDead = "12345";

inline std::string kernelNamed(const std::string& name) {
  return ".visible .entry " + name + R"((.param .u64 p)
{
	.reg .b32 %r<3>;
	.reg .b64 %rd<2>;
	ld.param.u64 %rd1, [p];
	ld.global.u32 %r1, [%rd1];
	add.u32 %r2, %r1, 12345;
	st.global.u32 [%rd1+64], %r1;
	ret;
}
)";
}

inline const std::string kModule = kHeader + kernelNamed("k");

inline bool contains(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

inline bool isOptimized(std::string_view text) { return contains(text, "st.global") && !contains(text, kDead); }

inline Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

inline ProcessResult ptxOpt(const Words& arguments, std::string_view input = {}) {
  return runProcess(Words{buildPath("bin/ptx-opt")} + arguments, input);
}

inline ProcessResult succeeded(ProcessResult result) {
  REQUIRE_MESSAGE(result.status == 0, result.out, result.err);
  return result;
}

inline std::string writeScript(const std::string& path, const std::string& body) {
  writeFile(path, "#!/bin/sh\n" + body);
  permissions(std::filesystem::path(path), std::filesystem::perms::owner_all);
  return path;
}

}  // namespace ptxopt::tests
