#include "grammar/scanner.h"

#include <algorithm>
#include <span>

namespace ptxopt::grammar {
namespace {

const ScannerStep& step(uint32_t state, char byte) { return kScannerSteps[static_cast<uint8_t>(byte)][state]; }

}  // namespace

void Scanner::scanBatch() {
  batch_[0] = batch_[count_ - 1];
  count_ = next_ = 1;
  const auto size = static_cast<uint32_t>(text_.size());
  while (count_ == 1 && current_.begin < size) {
    const uint32_t stop = std::min(size, current_.end + kBatchBytes);
    scanUpTo(stop);
    if (current_.end < stop || current_.end == size) backUp();
  }
  if (current_.begin == size) batch_[count_++] = {.type = kEnd, .offset = size};
}

// Where a token ends cannot be predicted, so this loop does not branch on it: it writes a match for every byte, and
// counts only those that are whole tokens.
void Scanner::scanUpTo(uint32_t stop) {
  std::array<Match, kBatchBytes> matches;
  size_t count = 0;
  const std::string_view text = text_;
  auto [begin, at, state] = current_;
  for (; at < stop; ++at) {
    const ScannerStep& next = step(state, text[at]);
    if (next.state == ScannerStep::kStuck) break;
    matches[count] = {.begin = begin, .end = at, .state = state};
    count += static_cast<size_t>(next.keepsPrevious);
    begin = next.beginsToken ? at : begin;
    state = next.state;
  }
  current_ = {.begin = begin, .end = at, .state = state};
  for (const Match& match : std::span(matches).first(count)) add(match);
}

// Takes the longest token among the bytes under way. Any one byte is a token, so there always is one.
void Scanner::backUp() {
  Match longest{};
  uint32_t state = ScannerStep::kStart;
  for (uint32_t at = current_.begin; at < current_.end; ++at) {
    state = step(state, text_[at]).state;
    if (kScannerTokens[state] != kNoToken) longest = {current_.begin, at + 1, state};
  }
  if (kScannerTokens[longest.state] != kSkippedToken) add(longest);
  current_ = {.begin = longest.end, .end = longest.end, .state = ScannerStep::kStart};
}

void Scanner::add(const Match& match) {
  batch_[count_++] = {.type = kScannerTokens[match.state],
                      .offset = match.begin,
                      .text = {text_.data() + match.begin, match.end - match.begin}};
}

}  // namespace ptxopt::grammar
