#include "tests/support/case_file.h"

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <regex>

#include "driver/files.h"
#include "driver/process.h"
#include "driver/settings.h"
#include "tests/support/files.h"

namespace ptxopt::tests {
namespace {

size_t countMatches(const std::string& text, const std::string& pattern) {
  const std::regex expression(pattern, std::regex::ECMAScript | std::regex::multiline);
  return static_cast<size_t>(std::distance(std::sregex_iterator(text.begin(), text.end(), expression), {}));
}

std::string withoutComments(const std::string& ptx) {
  std::string code;
  for (const std::string& line : split(ptx, '\n')) code += line.substr(0, line.find("//")) + '\n';
  return code;
}

// `stat: NAME` wants a count above zero, and `stat: NAME N` just that count.
bool hasStatistic(const driver::Counts& counts, const std::string& argument) {
  const std::vector<std::string> words = split(argument, ' ');
  const auto found = counts.find(words.at(0));
  const uint64_t count = found == counts.end() ? 0 : found->second;
  return words.size() == 1 ? count > 0 : count == std::stoull(words[1]);
}

bool hasRemark(const driver::Result& result, const std::string& pattern) {
  return std::ranges::any_of(result.functions, [&](const driver::FunctionResult& function) {
    return std::ranges::any_of(function.remarks,
                               [&](const driver::Remark& remark) { return countMatches(remark.message, pattern) > 0; });
  });
}

}  // namespace

CaseFile::CaseFile(const std::filesystem::path& path) : ptx(driver::readFile(path)) {
  const std::regex directive(R"(\s*(?://|;) (?:(unchanged|shrinks)|([a-z]+): (.*)))");
  std::vector<std::string> flags{"--verify-each", "--remarks"};
  std::vector<std::string> llc{"llc", "-mtriple=nvptx64-nvidia-cuda", "-mcpu=sm_90", "-mattr=+ptx80"};
  for (const std::string& line : split(ptx, '\n')) {
    std::smatch match;
    if (!std::regex_match(line, match, directive)) continue;
    const std::string key = match.str(1) + match.str(2);
    if (key == "options" || key == "llc") {
      std::ranges::copy(split(match.str(3), ' '), std::back_inserter(key == "llc" ? llc : flags));
    } else if (key == "passes") {
      flags.push_back("--passes=" + match.str(3));
    } else {
      directives.emplace_back(key, match.str(3));
    }
  }
  options = driver::parseCommandLine(flags).settings.options;
  if (path.extension() != ".ll") return;
  driver::ProcessResult compiled = driver::runProcess(llc, ptx);
  if (compiled.status != 0) throw std::runtime_error(compiled.err);
  ptx = std::move(compiled.out);
}

bool CaseFile::says(std::string_view key) const {
  return std::ranges::any_of(directives, [&](const auto& directive) { return directive.first == key; });
}

std::string CaseFile::unmetExpectations(const driver::Result& result) const {
  const std::string code = withoutComments(result.text);
  const auto isMet = [&](const std::string& key, const std::string& argument) {
    if (key == "has") return countMatches(code, argument) > 0;
    if (key == "lacks") return countMatches(code, argument) == 0;
    if (key == "count") return countMatches(code, argument.substr(argument.find(' ') + 1)) == std::stoull(argument);
    if (key == "stat") return hasStatistic(result.counts(), argument);
    if (key == "remark") return hasRemark(result, argument);
    if (key == "unchanged") return result.text == ptx;
    return key == "shrinks";  // Which takes ptxas to check. Any other key is a slip.
  };
  std::string unmet;
  for (const auto& [key, argument] : directives) {
    if (!isMet(key, argument)) unmet += fmt::format("not met: {}: {}\n", key, argument);
  }
  return unmet;
}

std::vector<std::filesystem::path> allCaseFiles() {
  std::vector<std::filesystem::path> files = filesUnder(sourcePath("tests/cases"), ".ptx");
  std::ranges::copy(filesUnder(sourcePath("tests/cases"), ".ll"), std::back_inserter(files));
  return files;
}

}  // namespace ptxopt::tests
