#include "tests/support/table.h"

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <cmath>

namespace ptxopt::tests {

void printTable(const std::vector<Row>& rows) {
  std::vector<size_t> widths(rows.front().size(), 2);
  for (const Row& row : rows) {
    for (size_t column = 0; column < row.size(); ++column) {
      widths[column] = std::max(widths[column], row[column].size());
    }
  }
  for (const Row& row : rows) {
    fmt::print("| {:<{}} |", row[0], widths[0]);
    for (size_t column = 1; column < row.size(); ++column) fmt::print(" {:>{}} |", row[column], widths[column]);
    fmt::print("\n");
    if (&row != &rows.front()) continue;
    fmt::print("|{:-<{}}|", "", widths[0] + 2);
    for (size_t column = 1; column < row.size(); ++column) fmt::print("{:->{}}|", ":", widths[column] + 2);
    fmt::print("\n");
  }
  fmt::print("\n");
}

double geometricMean(std::span<const double> ratios) {
  double sum = 0;
  for (const double ratio : ratios) sum += std::log(ratio);
  return std::exp(sum / static_cast<double>(ratios.size()));
}

std::string times(double ratio) { return fmt::format("{:.2f}x", ratio); }

}  // namespace ptxopt::tests
