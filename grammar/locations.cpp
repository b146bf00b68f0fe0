#include "grammar/locations.h"

#include <iomanip>
#include <sstream>

namespace ptxopt::grammar {

Location Locator::locate(const ir::Function& function, uint32_t offset) {
  advanceTo(offset);
  if (function_ != &function) {
    function_ = &function;
    position_ = 0;
    directive_ = {};
  }
  for (; position_ < function.body.size() && function.body[position_].source.begin <= offset; ++position_) {
    if (function.body[position_].kind == ir::Statement::Kind::Location) directive_ = function.body[position_].source;
  }

  std::istringstream words{std::string(directive_.in(module_.source))};
  std::string keyword;
  size_t file = 0;
  Location location;
  // Line 0 marks code that belongs to no line.
  if (!(words >> keyword >> file >> location.line >> location.column) || location.line == 0) return inPtx_;
  if (!fileNamesRead_) readFileNames();
  location.file = fileNames_[file];
  return location.file.empty() ? inPtx_ : location;
}

void Locator::advanceTo(uint32_t offset) {
  const std::string& source = module_.source;
  for (; offset_ < offset; ++offset_) {
    const bool endsLine = source[offset_] == '\n' || (source[offset_] == '\r' && source[offset_ + 1] != '\n');
    inPtx_.line += endsLine ? 1 : 0;
    inPtx_.column = endsLine ? 1 : inPtx_.column + 1;
  }
}

void Locator::readFileNames() {
  fileNamesRead_ = true;
  const std::string& source = module_.source;
  for (size_t at = source.find(".file"); at != std::string::npos;) {
    const size_t next = source.find(".file", at + 1);
    std::istringstream words(source.substr(at, std::min(next, source.find_first_of("\r\n", at)) - at));
    std::string keyword;
    size_t number = 0;
    std::string name;
    // PTX strings have no escapes.
    if (words >> keyword >> number >> std::quoted(name, '"', '\0')) fileNames_.emplace(number, name);
    at = next;
  }
}

}  // namespace ptxopt::grammar
