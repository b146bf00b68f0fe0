#include "driver/ptxas.h"

#include <spdlog/fmt/fmt.h>

#include "driver/files.h"
#include "driver/process.h"

namespace ptxopt::driver {
namespace {

ProcessResult runChecked(const std::vector<std::string>& command) {
  ProcessResult result = runProcess(command);
  if (result.status == 0) return result;
  result.err.resize(result.err.find_last_not_of('\n') + 1);
  throw AssemblyError(fmt::format("{} failed with status {}:\n{}", command[0], result.status, result.err));
}

}  // namespace

Assembly Ptxas::assemble(std::string_view ptx) const {
  const TemporaryFolder folder;
  writeFile(folder / "module.ptx", ptx);
  std::vector<std::string> command{program, "-v", folder / "module.ptx", "-o", folder / "module.cubin"};
  command.insert(command.end(), arguments.begin(), arguments.end());
  ProcessResult result = runChecked(command);
  return {.cubin = readFile(folder / "module.cubin"), .log = std::move(result.err), .cpuTime = result.cpuTime};
}

std::vector<SassFunction> Ptxas::disassemble(const Assembly& assembly) const {
  const TemporaryFolder folder;
  writeFile(folder / "module.cubin", assembly.cubin);
  // The data flow analysis only annotates indirect branches, and takes most of the time.
  return readSass(runChecked({disassembler, "-c", "--no-dataflow", folder / "module.cubin"}).out, assembly.log);
}

}  // namespace ptxopt::driver
