// Finds the line that a place in a module stands on, and the line of the user's source that it came from.
#pragma once

#include <map>
#include <string>

#include "ir/module.h"

namespace ptxopt::grammar {

struct Location {
  std::string file;  // Empty for the PTX itself.
  size_t line = 0;
  size_t column = 0;
};

// Reads the module's text once from start to end, so offsets must be asked for in rising order.
class Locator {
 public:
  explicit Locator(const ir::Module& module) : module_(module) {}

  // What the .loc in force at `offset` says or, without one, the line in the PTX.
  Location locate(const ir::Function& function, uint32_t offset);

 private:
  void advanceTo(uint32_t offset);
  void readFileNames();

  const ir::Module& module_;
  uint32_t offset_ = 0;
  Location inPtx_{.line = 1, .column = 1};
  const ir::Function* function_ = nullptr;
  ir::Position position_ = 0;
  ir::Span directive_;  // The last .loc before `position_`.
  std::map<size_t, std::string> fileNames_;
  bool fileNamesRead_ = false;
};

}  // namespace ptxopt::grammar
