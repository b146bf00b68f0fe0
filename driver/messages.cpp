#include "driver/messages.h"

#include <spdlog/fmt/fmt.h>

#include <algorithm>

namespace ptxopt::driver {
namespace {

// The line with a caret under the column. A whole module may stand on one line, so only the part around it is shown.
std::string excerpt(std::string_view line, size_t column) {
  constexpr size_t kContext = 80;
  const size_t start = std::min(column - std::min(column, kContext), line.size());
  const std::string shown = printable(line.substr(start, 2 * kContext));
  std::string indent = shown.substr(0, column - 1 - start);
  std::ranges::replace_if(indent, [](char character) { return character != '\t'; }, ' ');
  return fmt::format("{}\n{}^\n", shown, indent);
}

}  // namespace

std::string printable(std::string_view text) {
  std::string result(text);
  std::ranges::replace_if(
      result, [](unsigned char byte) { return (byte < ' ' && byte != '\t' && byte != '\n') || byte == 127; }, '?');
  return result;
}

std::string placeOf(std::string_view name, const grammar::ReadError& error) {
  return printable(name) + (error.line == 0 ? "" : fmt::format(":{}:{}", error.line, error.column));
}

std::string formatError(std::string_view name, const std::exception& error) {
  if (const auto* read = dynamic_cast<const grammar::ReadError*>(&error)) {
    return fmt::format("{}: error: {}\n{}", placeOf(name, *read), printable(error.what()),
                       read->line == 0 ? "" : excerpt(read->sourceLine, read->column));
  }
  const bool isOutOfMemory = dynamic_cast<const std::bad_alloc*>(&error) != nullptr;
  return fmt::format("{}: error: {}\n", printable(name), isOutOfMemory ? "out of memory" : printable(error.what()));
}

std::string formatRemarks(std::string_view name, const Result& result) {
  std::string text;
  for (const FunctionResult& function : result.functions) {
    for (const auto& [applied, location, message] : function.remarks) {
      text += fmt::format("{}:{}:{}: {}: {}\n", printable(location.file.empty() ? name : location.file), location.line,
                          location.column, applied ? "optimized" : "missed", message);
    }
  }
  return text;
}

std::string formatStatistics(const Result& result) {
  std::string text = fmt::format("{:8} functions\n{:8} functions.changed\n", result.functions.size(),
                                 std::ranges::count_if(result.functions, &FunctionResult::changed));
  for (const auto& [name, amount] : result.counts()) text += fmt::format("{:8} {}\n", amount, name);
  return text;
}

std::string formatTimes(const Result& result) {
  std::vector<std::pair<double, std::string_view>> rows;
  double total = 0;
  for (const auto& [name, time] : result.times) {
    rows.emplace_back(time.count(), name);
    total += time.count();
  }
  std::ranges::sort(rows, std::greater{});
  rows.emplace_back(total, "total");
  std::string text;
  for (const auto& [seconds, name] : rows) {
    text += fmt::format("{:10.3f} ms {:5.1f}%  {}\n", seconds * 1000, seconds / total * 100, name);
  }
  return text;
}

}  // namespace ptxopt::driver
