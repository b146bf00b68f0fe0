#include "driver/sass.h"

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <charconv>
#include <optional>
#include <ranges>

#include "driver/text.h"

namespace ptxopt::driver {
namespace {

using Labels = boost::unordered_flat_map<std::string_view, size_t>;

auto linesOf(std::string_view text) {
  return text | std::views::split('\n') |
         std::views::transform([](auto line) { return std::string_view(line.begin(), line.end()); });
}

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  return text.substr(0, text.find_last_not_of(" \t") + 1);
}

unsigned numberAfter(std::string_view text, std::string_view prefix) {
  const std::string_view digits = between(text, prefix, ' ');
  unsigned number = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), number);
  return number;
}

std::optional<size_t> branchTarget(const SassInstruction& instruction, const Labels& labels) {
  if (!instruction.mnemonic().starts_with("BRA")) return std::nullopt;
  const auto found = labels.find(between(instruction.text, "`(", ')'));
  return found == labels.end() ? std::nullopt : std::optional(found->second);
}

bool fallsThrough(const SassInstruction& instruction) {
  const std::string& text = instruction.text;
  return !text.starts_with("BRA `") && text != "EXIT" && !text.starts_with("RET");
}

// A backward branch closes a loop only if its target leads to it: code that was moved out of line jumps back too.
void markLoops(std::vector<SassInstruction>& code, const Labels& labels) {
  for (size_t last = 0; last < code.size(); ++last) {
    const size_t first = branchTarget(code[last], labels).value_or(last);
    if (first >= last) continue;
    std::vector<bool> reached(last - first + 1);
    reached[0] = true;
    for (size_t at = first; at < last; ++at) {
      if (!reached[at - first]) continue;
      if (fallsThrough(code[at])) reached[at + 1 - first] = true;
      const size_t target = branchTarget(code[at], labels).value_or(at);
      if (target > at && target <= last) reached[target - first] = true;
    }
    for (size_t at = first; reached.back() && at <= last; ++at) code[at].inLoop = true;
  }
}

std::vector<SassFunction> readListing(std::string_view listing) {
  std::vector<SassFunction> functions;
  std::vector<Labels> labels;
  for (std::string_view line : linesOf(listing)) {
    line = trimmed(line);
    if (line.starts_with(".section\t.text.")) {
      functions.push_back({.name = std::string(between(line, ".text.", ','))});
      labels.emplace_back();
    } else if (!functions.empty() && line.ends_with(':')) {
      labels.back()[line.substr(0, line.size() - 1)] = functions.back().size();
    } else if (!functions.empty() && line.starts_with("/*") && line.ends_with(';')) {
      SassInstruction instruction{.text = std::string(trimmed(between(line, "*/", ';')))};
      if (instruction.mnemonic() != "NOP") functions.back().instructions.push_back(std::move(instruction));
    }
  }
  for (size_t index = 0; index < functions.size(); ++index) markLoops(functions[index].instructions, labels[index]);
  return functions;
}

// The log has a paragraph for each function. One that has no section of its own is part of the kernel before it.
void readLog(std::string_view log, std::vector<SassFunction>& functions) {
  boost::unordered_flat_map<std::string_view, SassFunction*> byName;
  for (SassFunction& function : functions) byName[function.name] = &function;
  SassFunction* current = nullptr;
  for (const std::string_view line : linesOf(log)) {
    const auto named = byName.find(between(line, "Function properties for ", '\n'));
    if (named != byName.end()) current = named->second;
    if (current == nullptr) continue;
    current->registers = std::max(current->registers, numberAfter(line, ": Used "));
    current->spillBytes += numberAfter(line, "stack frame, ") + numberAfter(line, "spill stores, ");
  }
}

}  // namespace

std::string_view SassInstruction::mnemonic() const {
  const std::string_view unguarded = trimmed(std::string_view(text).substr(text.starts_with('@') ? text.find(' ') : 0));
  return unguarded.substr(0, unguarded.find(' '));
}

size_t SassFunction::sizeInLoops() const {
  return static_cast<size_t>(std::ranges::count_if(instructions, &SassInstruction::inLoop));
}

std::vector<SassFunction> readSass(std::string_view listing, std::string_view log) {
  std::vector<SassFunction> functions = readListing(listing);
  readLog(log, functions);
  return functions;
}

}  // namespace ptxopt::driver
