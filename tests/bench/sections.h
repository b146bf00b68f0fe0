// The parts of the benchmark. Each prints Markdown, and returns false if something got worse or broke.
#pragma once

#include <string>
#include <vector>

namespace ptxopt::tests {

struct Selection {
  [[nodiscard]] bool includes(std::string_view name) const { return name.find(filter) != std::string_view::npos; }

  std::string filter;
  std::vector<unsigned> archs{75, 80, 90, 100, 120};
  unsigned jobs = 1;
  size_t sampleStep = 8;  // One in so many of cuSPARSE's modules goes through ptxas.
};

bool benchWorkloads(const Selection& selection);
bool benchEstimate(const Selection& selection);
bool benchIdioms(const Selection& selection);
bool benchCorpus(const Selection& selection);
bool benchEquivalence(const Selection& selection);
bool benchLibraries(const Selection& selection);
bool benchSpeed(const Selection& selection);
bool benchScaling(const Selection& selection);

}  // namespace ptxopt::tests
