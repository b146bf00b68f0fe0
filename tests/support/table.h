// Prints Markdown tables that read well on a terminal too.
#pragma once

#include <span>
#include <string>
#include <vector>

namespace ptxopt::tests {

using Row = std::vector<std::string>;

// The first row is the heading. The first column is set to the left, and the others to the right.
void printTable(const std::vector<Row>& rows);

double geometricMean(std::span<const double> ratios);
// "2.35x"
std::string times(double ratio);

}  // namespace ptxopt::tests
