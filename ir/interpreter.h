// Runs one thread of a function, and records all that the rest of the GPU could observe.
#pragma once

#include <array>
#include <boost/unordered/unordered_flat_map.hpp>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "ir/interpreter_value.h"
#include "ir/layout.h"

namespace ptxopt::ir {

using Bytes = std::vector<uint8_t>;

// Fills a page of memory when it is first touched. `epoch` changes whenever other threads may have written global and
// shared memory: at barriers, atomics and unknown calls, and for each strong load.
using MemorySource = std::function<void(uint64_t address, uint64_t epoch, std::span<uint8_t, kPageBytes> page)>;

struct Launch {
  std::vector<Bytes> arguments;  // For Function::parameters, then for Function::registerParameters.
  MemorySource memory;
  std::array<uint32_t, 3> thread{};
  std::array<uint32_t, 3> blockSize{1, 1, 1};
  std::array<uint32_t, 3> block{};
  std::array<uint32_t, 3> gridSize{1, 1, 1};
  uint64_t seed = 0;  // Decides undefined bits, and the results of uninterpreted instructions.
  uint64_t stepLimit = 1'000'000;
};

struct Event {
  enum class Kind : uint8_t {
    Store,    // What weak stores left in adjacent global or shared bytes. Listed by address at the end of each epoch.
    Ordered,  // A volatile or strong access, or an uninterpreted instruction with its operands' values.
    Replaceable,  // An uninterpreted instruction that concerns no other thread.
    Result,       // A value that the function returns.
  };

  Kind kind = Kind::Store;
  std::string instruction;
  uint64_t address = 0;  // A generic one.
  MarkedBytes bytes;
};

struct Trace {
  // A fault is undefined behaviour, such as a misaligned access.
  enum class Ending : uint8_t { Returned, Trapped, Fault, StepLimit, Unsupported };

  Ending ending = Ending::Returned;
  std::string problem;  // Says what the last three mean here.
  std::vector<Event> events;
  // Once a guard or an address has been undefined, so are the ending and all events after the first so many.
  std::optional<size_t> definedEvents;
  uint64_t footprint = 0;  // A hash of the branches taken and the addresses accessed.
};

// Names the unknown function that an approximate instruction computes, whatever the order of its modifiers.
uint64_t approximationOf(const Mnemonic& mnemonic);

class Interpreter {
 public:
  // The layout must have been made for this module, and both must outlive the interpreter.
  Interpreter(const Module& module, const Layout& layout);

  Trace run(const Function& function, const Launch& launch);

 private:
  class Thread;

  // By symbol.
  const std::vector<Position>& labelsOf(const Function& function);

  const Module& module_;
  const Layout& layout_;
  boost::unordered_flat_map<std::string_view, const Function*> definitions_;
  std::vector<std::vector<Position>> labels_;
};

}  // namespace ptxopt::ir
