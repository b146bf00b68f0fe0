#include "tests/support/files.h"

#include <algorithm>
#include <ranges>

namespace ptxopt::tests {

namespace fs = std::filesystem;

fs::path sourcePath(const fs::path& relative) { return PTX_OPT_SOURCE_DIR / relative; }
fs::path buildPath(const fs::path& relative) { return PTX_OPT_BINARY_DIR / relative; }

std::vector<fs::path> filesUnder(const fs::path& folder, std::string_view suffix) {
  std::vector<fs::path> files;
  for (const auto& entry : fs::recursive_directory_iterator(folder)) {
    if (entry.is_regular_file() && entry.path().native().ends_with(suffix)) files.push_back(entry.path());
  }
  std::ranges::sort(files);
  return files;
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  for (const auto part : text | std::views::split(separator)) {
    if (!part.empty()) parts.emplace_back(part.begin(), part.end());
  }
  return parts;
}

}  // namespace ptxopt::tests
