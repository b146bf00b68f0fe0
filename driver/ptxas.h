// Runs ptxas, and nvdisasm on what it makes.
#pragma once

#include <chrono>
#include <stdexcept>
#include <string>
#include <vector>

#include "driver/sass.h"

namespace ptxopt::driver {

// ptxas or nvdisasm refused its input. The message holds what it said.
struct AssemblyError : std::runtime_error {
  using runtime_error::runtime_error;
};

struct Assembly {
  std::string cubin;
  std::string log;  // Of -v.
  std::chrono::duration<double> cpuTime{};
};

// Ptxas{.arguments = {"-arch=sm_90"}}.sass(text). Safe from many threads.
struct Ptxas {
  [[nodiscard]] Assembly assemble(std::string_view ptx) const;
  [[nodiscard]] std::vector<SassFunction> disassemble(const Assembly& assembly) const;
  [[nodiscard]] std::vector<SassFunction> sass(std::string_view ptx) const { return disassemble(assemble(ptx)); }

  std::string program = "ptxas";
  std::string disassembler = "nvdisasm";
  std::vector<std::string> arguments;  // All but the input and output. -O3 is ptxas's default.
};

}  // namespace ptxopt::driver
