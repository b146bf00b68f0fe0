#include "driver/shim/ptxas_call.h"

#include <algorithm>
#include <array>
#include <ranges>

#include "driver/files.h"
#include "driver/settings.h"

namespace ptxopt::driver {
namespace {

struct Spellings {
  std::string_view name;
  std::string_view shortName;
};

// From `ptxas --help`, version 13.0. The value of an option that is missing here is taken for an input, which does no
// harm unless it names a PTX file.
constexpr auto kOptionsWithValue = std::to_array<Spellings>({
    {"--Ofast-compile", "-Ofc"},
    {"--allow-expensive-optimizations", "-allow-expensive-optimizations"},
    {"--def-load-cache", "-dlcm"},
    {"--def-store-cache", "-dscm"},
    {"--device-function-maxrregcount", "-func-maxrregcount"},
    {"--device-stack-protector", "-device-stack-protector"},
    {"--entry", "-e"},
    {"--fmad", "-fmad"},
    {"--force-load-cache", "-flcm"},
    {"--force-store-cache", "-fscm"},
    {"--gpu-name", "-arch"},
    {"--input-as-string", "-ias"},
    {"--machine", "-m"},
    {"--maxntid", "-maxntid"},
    {"--maxrregcount", "-maxrregcount"},
    {"--minnctapersm", "-minnctapersm"},
    {"--opt-level", "-O"},
    {"--options-file", "-optf"},
    {"--output-file", "-o"},
    {"--position-independent-code", "-pic"},
    {"--register-usage-level", "-regUsageLevel"},
    {"--sanitize", "-sanitize"},
    {"--split-compile", "-split-compile"},
});

// An option with its value, or an input, which has no name.
struct Argument {
  std::string_view name;  // The long one, if it takes a value.
  std::string value;
  size_t words = 1;
};

Argument argumentAt(const std::vector<std::string>& words, size_t index) {
  const std::string_view word = words[index];
  if (word == kStandardStream || !word.starts_with('-')) return {.value = words[index]};
  if (word == "-O0") return {.name = "--opt-level", .value = "0"};
  if (word.size() == 3 && word.starts_with("-O")) return {.name = "--opt-level"};
  const std::string_view name = word.substr(0, word.find('='));
  const auto* known = std::ranges::find_if(
      kOptionsWithValue, [&](const Spellings& option) { return name == option.name || name == option.shortName; });
  if (known == kOptionsWithValue.end()) return {.name = name};
  if (name != word) return {.name = known->name, .value = std::string(word.substr(name.size() + 1))};
  if (index + 1 == words.size()) return {.name = known->name};
  return {.name = known->name, .value = words[index + 1], .words = 2};
}

void appendExpanded(std::vector<std::string>& expanded, const std::vector<std::string>& words, unsigned depth = 0) {
  constexpr unsigned kMaxDepth = 15;
  if (depth > kMaxDepth) throw std::runtime_error("options files are nested too deeply");
  for (size_t index = 0; index < words.size();) {
    const Argument argument = argumentAt(words, index);
    if (argument.name != "--options-file") {
      expanded.insert(expanded.end(), words.data() + index, words.data() + index + argument.words);
    } else {
      for (const auto part : argument.value | std::views::split(',')) {
        const std::filesystem::path file(part.begin(), part.end());
        // What is read from a pipe would be gone for ptxas.
        if (!is_regular_file(file)) {
          throw std::runtime_error("the options file " + file.string() + " is no regular file");
        }
        appendExpanded(expanded, splitWords(readFile(file)), depth + 1);
      }
    }
    index += argument.words;
  }
}

}  // namespace

PtxasCall::PtxasCall(const std::vector<std::string>& given) {
  appendExpanded(arguments, given);
  bool isUnoptimized = false;
  for (size_t index = 0; index < arguments.size();) {
    const auto [name, value, words] = argumentAt(arguments, index);
    if (name.empty() && (value == kStandardStream || std::filesystem::exists(value))) {
      inputs.push_back(index);
    } else if (name == "--gpu-name") {
      arch = value;
    } else if (name == "--output-file") {
      hasOutput = true;
    } else {
      flags.insert(flags.end(), arguments.data() + index, arguments.data() + index + words);
    }
    if (name == "--opt-level") isUnoptimized = value == "0";
    hasInputAsString |= name == "--input-as-string";
    asksForVersion |= name == "--version" || name == "-V";
    isForDebugging |= name == "--device-debug" || name == "-g";
    index += words;
  }
  isForDebugging |= isUnoptimized;
}

std::vector<std::string> PtxasCall::withInputs(const std::vector<std::string>& files) const {
  std::vector<std::string> replaced = arguments;
  for (size_t index = 0; index < inputs.size(); ++index) replaced[inputs[index]] = files[index];
  return replaced;
}

}  // namespace ptxopt::driver
