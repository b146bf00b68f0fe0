// With real compilers and an installed copy. What needs nvcc says so if there is none.
#include "driver/text.h"
#include "driver/toolkit.h"
#include "tests/driver/programs.h"

namespace ptxopt::tests {
namespace {

namespace fs = std::filesystem;

const std::string kChanged = " 1 functions.changed";

std::string kernelSource() { return sourcePath("tests/driver/consumer/kernel.cu"); }

// The ptxas package alone has an nvcc too, but none that can compile.
std::string findNvcc() {
  for (const auto& nvcc : driver::findPrograms("nvcc")) {
    if (runProcess({nvcc, "-ptx", kernelSource(), "-o", "/dev/null"}).status == 0) return nvcc;
  }
  MESSAGE("no working nvcc is installed, so it is not tested");
  return "";
}

}  // namespace

TEST_CASE("clang through --ptxas-path") {
  const TemporaryFolder folder;
  const ProcessResult result =
      succeeded(runProcess({"clang", "-O2", "--cuda-device-only", "--cuda-gpu-arch=sm_80", "-nocudainc", "-nocudalib",
                            "--cuda-feature=+ptx80", "--ptxas-path=" + buildPath("bin/ptx-opt-ptxas").string(),
                            "-Xcuda-ptxas", "--ptx-opt-stats", "-c", kernelSource(), "-o", folder / "kernel.cubin"}));
  CHECK_MESSAGE(contains(result.err, kChanged), result.err);
  CHECK(readFile(folder / "kernel.cubin").starts_with("\177ELF"));
}

TEST_CASE("nvcc through a shadow toolkit") {
  const std::string nvcc = findNvcc();
  if (nvcc.empty()) return;
  const TemporaryFolder folder;
  fs::path toolkit = folder / "elsewhere";
  fs::create_directories(toolkit / "bin");
  SUBCASE("as it is installed") { toolkit = fs::path(nvcc).parent_path().parent_path(); }
  SUBCASE("behind a link") { fs::create_symlink(nvcc, toolkit / "bin/nvcc"); }
  SUBCASE("behind a script") { writeScript(toolkit / "bin/nvcc", "exec '" + nvcc + "' \"$@\"\n"); }
  succeeded(ptxOpt({"--shadow-toolkit", folder / "cuda", "--cuda-path", toolkit}));
  const ProcessResult result =
      succeeded(runProcess({folder / "cuda/bin/nvcc", "-arch=sm_90", "-Xptxas", "--ptx-opt-stats", "-c", kernelSource(),
                            "-o", folder / "kernel.o"}));
  CHECK_MESSAGE(contains(result.err, kChanged), result.err);
}

// This needs no nvcc that can compile. In conda's packages, the profile names the folder of the real ptxas.
TEST_CASE("nvcc looks for ptxas in its shadow toolkit first") {
  const std::vector<fs::path> compilers = driver::findPrograms("nvcc");
  REQUIRE_FALSE(compilers.empty());
  for (const fs::path& nvcc : compilers) {
    CAPTURE(nvcc);
    const TemporaryFolder folder;
    succeeded(ptxOpt({"--shadow-toolkit", folder / "cuda", "--cuda-path", nvcc.parent_path().parent_path()}));
    const std::string steps = runProcess({folder / "cuda/bin/nvcc", "--dryrun", "-c", kernelSource()}).err;
    const size_t lastSetting = steps.rfind("#$ PATH=");
    REQUIRE_MESSAGE(lastSetting != std::string::npos, steps);
    CHECK(driver::between(steps.substr(lastSetting), "=", ':') == folder / "cuda/bin");
  }
}

TEST_CASE("a CMake project uses an installed copy") {
  const TemporaryFolder folder;
  succeeded(runProcess({"cmake", "--install", buildPath(""), "--prefix", folder / "prefix"}));
  CHECK(exists(folder.path() / "prefix/share/man/man1/ptx-opt.1"));
  const std::string nvcc = findNvcc();
  succeeded(runProcess({"cmake", "-GNinja", "-S", sourcePath("tests/driver/consumer"), "-B", folder / "build",
                        "-DCMAKE_PREFIX_PATH=" + folder / "prefix", "-DCMAKE_CUDA_COMPILER=" + nvcc}));
  const ProcessResult build = succeeded(runProcess({"cmake", "--build", folder / "build"}));
  CHECK(isOptimized(runProcess({folder / "build/example"}, kModule).out));
  if (nvcc.empty()) return;
  CHECK_MESSAGE(contains(build.out, kChanged), build.out);
  CHECK(isOptimized(readFile(folder / "build/CMakeFiles/text.dir/kernel.ptx")));
}

}  // namespace ptxopt::tests
