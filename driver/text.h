// For reading what other programs print.
#pragma once

#include <string_view>

namespace ptxopt::driver {

// What follows `open`, up to `close` or the end. Empty if `open` does not occur.
inline std::string_view between(std::string_view text, std::string_view open, char close) {
  const size_t start = text.find(open);
  if (start == std::string_view::npos) return {};
  text.remove_prefix(start + open.size());
  return text.substr(0, text.find(close));
}

}  // namespace ptxopt::driver
