#include "grammar/scanner.h"

namespace ptxopt::grammar {

void Scanner::advance() {
  last_ = next_;
  const ScannerState* const states = kScannerStates;
  const char* const limit = text_.data() + text_.size();
  const char* begin = text_.data() + last_.end();
  while (begin != limit) {
    // The longest match. Any one byte is a token, so there always is one.
    const char* end = begin;
    uint16_t token = ScannerState::kNoToken;
    uint16_t state = states[ScannerState::kStart].next[static_cast<uint8_t>(*begin)];
    for (const char* at = begin + 1; state != ScannerState::kDead; ++at) {
      const ScannerState& current = states[state];
      // Most bytes leave the state as it is, and this loop does not wait for one look-up to start the next.
      while (at != limit && current.next[static_cast<uint8_t>(*at)] == state) ++at;
      if (current.token != ScannerState::kNoToken) {
        token = current.token;
        end = at;
      }
      if (at == limit) break;
      state = current.next[static_cast<uint8_t>(*at)];
    }
    if (token != ScannerState::kSkipped) {
      next_ = {.type = token, .offset = static_cast<uint32_t>(begin - text_.data()), .text = {begin, end}};
      return;
    }
    begin = end;
  }
  next_ = {.type = kEnd, .offset = static_cast<uint32_t>(text_.size())};
}

}  // namespace ptxopt::grammar
