#include <nlohmann/json.hpp>

#include "driver/sass.h"
#include "tests/driver/programs.h"

namespace ptxopt::tests {

TEST_CASE("SASS is counted without NOPs, and only real loops are loops") {
  const auto functions = driver::readSass(R"(	.section	.text.k,"ax",@progbits
k:
        /*0000*/               @P0 BRA `(.L_x_2) ;
.L_x_0:
        /*0010*/              @!P1 IADD3 R0, R0, 0x1, RZ ;
        /*0020*/               @P0 BRA `(.L_x_0) ;
.L_x_1:
        /*0030*/                   EXIT ;
.L_x_2:
        /*0040*/                   BRA `(.L_x_1) ;
.L_x_3:
        /*0050*/                   BRA `(.L_x_3);
        /*0060*/                   NOP;
)",
                                          R"(ptxas info    : Function properties for k
    8 bytes stack frame, 12 bytes spill stores, 20 bytes spill loads
ptxas info    : Used 50 registers, used 0 barriers
ptxas info    : Function properties for callee
    0 bytes stack frame, 4 bytes spill stores, 4 bytes spill loads
)");
  REQUIRE(functions.size() == 1);
  CHECK(functions[0].size() == 6);
  CHECK(functions[0].sizeInLoops() == 2);
  CHECK(functions[0].instructions[1].mnemonic() == "IADD3");
  CHECK(functions[0].registers == 50);
  CHECK(functions[0].spillBytes == 40);
}

TEST_CASE("the report has rewrites and SASS figures under demangled names") {
  const TemporaryFolder folder;
  const std::string input = folder / "a \"b\"\xFF.ptx";
  writeFile(input, kHeader + kernelNamed("_Z5scalePf") + kernelNamed("f"));
  const auto json = nlohmann::json::parse(succeeded(ptxOpt({"--report=json", input, "-o", folder / "out"})).out);
  const auto& functions = json.at("modules").at(0).at("functions");
  CHECK(functions.at(0).at("demangled") == "scale(float*)");
  CHECK(functions.at(1).at("demangled") == "f");
  CHECK(functions.at(0).at("rewrites").at("dead-code.instructions") == 1);
  CHECK(functions.at(0).at("before").at("instructions") > 4);
  CHECK(functions.at(0).at("after").at("registers") > 0);

  const ProcessResult table = succeeded(ptxOpt({"--report", input}));
  CHECK(isOptimized(table.out));
  CHECK(contains(table.err, "0 -> 0          scale(float*)\n"));
}

TEST_CASE("without ptxas there is still a report, but no measuring") {
  const ProcessResult report = succeeded(ptxOpt({"--report", "--ptxas=false"}, kModule));
  CHECK(contains(report.err, "SASS is not counted"));
  CHECK(contains(report.err, "1 dead-code.instructions"));
  const ProcessResult measured = ptxOpt({"--measure", "--ptxas=false"}, kModule);
  CHECK(measured.status == 1);
  CHECK(measured.out.empty());
}

TEST_CASE("a module that needs a linker is measured too") {
  const std::string caller = ".extern .func g();\n.visible .entry c()\n{\ncall g;\nret;\n}\n";
  for (const std::string& module : {kModule + caller, kHeader + kernelNamed("f").replace(9, 6, ".func")}) {
    const ProcessResult result = succeeded(ptxOpt({"--measure", "--report"}, module));
    CHECK(isOptimized(result.out));
    CHECK(contains(result.err, " -> "));
  }
}

}  // namespace ptxopt::tests
