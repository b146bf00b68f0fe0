// Where the tests' files and the built programs are.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace ptxopt::tests {

// From the root of the repository, and from that of the build.
std::filesystem::path sourcePath(const std::filesystem::path& relative);
std::filesystem::path buildPath(const std::filesystem::path& relative);

// The files under a folder whose names end with `suffix`, sorted.
std::vector<std::filesystem::path> filesUnder(const std::filesystem::path& folder, std::string_view suffix);

// Leaves out empty parts.
std::vector<std::string> split(std::string_view text, char separator);

}  // namespace ptxopt::tests
