// The runner's logic, against a mock of the driver. Nothing here runs on a GPU.
#include <doctest/doctest.h>

#include "driver/files.h"
#include "driver/process.h"
#include "tests/gpu/runner.h"
#include "tests/support/files.h"
#include "tests/support/rewrite.h"
#include "tests/support/workloads.h"

namespace ptxopt::tests {
namespace {

using doctest::Contains;
using driver::readFile;

std::string mockDriver() { return buildPath("tests/libmock_cuda.so"); }

// Both sides are the file as it is.
Job jobFor(const std::string& path) {
  const auto job = makeJob("group/name", readFile(sourcePath(path)), {.passes = {}, .passOptions = {.arch = 90}});
  if (!job) throw std::logic_error(path + " makes no job");
  return *job;
}

driver::ProcessResult runFolder(const driver::TemporaryFolder& folder, const std::string& library = mockDriver()) {
  return driver::runProcess(
      {buildPath("bin/ptx-opt-gpu"), "run", folder.path(), "--driver", library, "--records", "500", "--rounds", "1"});
}

driver::ProcessResult runJob(const Job& job) {
  const driver::TemporaryFolder folder;
  writeJobs(folder.path(), {job});
  return runFolder(folder);
}

}  // namespace

TEST_CASE("the yardsticks compute bn254_mul, the second for reduced operands only") {
  const HostKernel host(sourcePath("tests/workloads/carry/bn254_mul.c"));
  const std::string exact = readFile(sourcePath("tests/gpu/yardsticks/bn254_exact.ptx"));
  const std::string reduced = readFile(sourcePath("tests/gpu/yardsticks/bn254_reduced.ptx"));
  CHECK(disagreementWithHost(exact, host, 3000) == "");
  CHECK(disagreementWithHost(reduced, host, 3000, reduceOperands) == "");
  CHECK(disagreementWithHost(reduced, host, 3000) != "");
  CHECK_NOTHROW((void)ptxasFor(exact).assemble(exact));
  CHECK_NOTHROW((void)ptxasFor(reduced).assemble(reduced));
}

TEST_CASE("a prepared folder runs, and without a driver reports a skip") {
  const driver::TemporaryFolder folder;
  const auto prepare = [&](std::vector<std::string> options) {
    options.insert(options.begin(), {buildPath("bin/ptx-opt-gpu"), "prepare", folder.path(), "--generated", "8"});
    REQUIRE(driver::runProcess(options).status == 0);
  };
  prepare({"--filter", "traps/", "--ptx"});
  const driver::ProcessResult traps = runFolder(folder);
  CHECK(traps.status == 0);
  CHECK(traps.out.c_str() == Contains("Mock: 26 of 26 pairs agree on 500 records"));

  prepare({"--filter", "generated/"});
  CHECK(readJobs(folder.path()).at(0).after.starts_with("\177ELF"));
  const driver::ProcessResult skip =
      driver::runProcess({folder / "ptx-opt-gpu", "run", folder.path(), "--driver", folder / "missing.so"});
  CHECK(skip.status == 0);
  CHECK(skip.out.starts_with("skipped: there is no GPU"));
  // The mock cannot load a cubin, and the driver's error must not pass for a skip.
  const driver::ProcessResult refused = runFolder(folder);
  CHECK(refused.status == 2);
  CHECK(refused.err.c_str() == Contains("cuModuleLoadData failed"));
}

TEST_CASE("a mismatch that takes boundary data is found, and nothing is timed then") {
  Job job = jobFor("tests/traps/kernels/carry_in_hides_carry_out.ptx");
  job.after = jobFor("tests/traps/wrong/carry_in_hides_carry_out.ptx").before;
  job.leastSpeedup = 1;
  const driver::ProcessResult result = runJob(job);
  CHECK(result.status == 1);
  CHECK(result.out.c_str() == Contains("MISMATCH in group/name: output byte 8"));
  CHECK(result.out.find("Throughput") == std::string::npos);
}

TEST_CASE("a slower kernel misses its goal") {
  Job job = jobFor("tests/traps/kernels/carry_wrong_addend.ptx");
  job.leastSpeedup = 0.98;
  CHECK(runJob(job).out.c_str() == Contains("1.00x |  met |"));
  job.after.insert(job.after.rfind("ret;"), "mov.b64 %in, 0; mov.b64 %in, 0;");
  const driver::ProcessResult result = runJob(job);
  CHECK(result.status == 3);
  CHECK(result.out.c_str() == Contains("MISSED"));
}

TEST_CASE("a kernel that leaves its record is no job") {
  const std::string ptx = readFile(sourcePath("tests/workloads/idioms/shared_align/in.ptx"));
  CHECK_FALSE(makeJob("", ptx, {.passOptions = {.arch = 90}}).has_value());
}

}  // namespace ptxopt::tests
