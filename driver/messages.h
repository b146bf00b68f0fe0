// Errors, remarks and statistics as the user reads them. Each ends with a line break.
#pragma once

#include <string>

#include "driver/optimize.h"
#include "grammar/reader.h"

namespace ptxopt::driver {

// With '?' for each character that would steer a terminal.
std::string printable(std::string_view text);

// "name:line:column", or just the name. This one has no line break.
std::string placeOf(std::string_view name, const grammar::ReadError& error);

// `name` is what to call the input.
std::string formatError(std::string_view name, const std::exception& error);
std::string formatRemarks(std::string_view name, const Result& result);
std::string formatStatistics(const Result& result);
std::string formatTimes(const Result& result);

}  // namespace ptxopt::driver
