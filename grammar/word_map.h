// A map for keys such as `%rd` and `add.s64`, which are looked up for every operand and instruction.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstring>
#include <string_view>

namespace ptxopt::grammar {

// Most words fit in two integers, and can then be hashed and compared without a call or a loop.
class Word {
 public:
  Word(std::string_view text) : text_(text) {  // NOLINT(google-explicit-constructor)
    const size_t size = text.size();
    if (size >= 8) {
      head_ = load<uint64_t>(0);
      tail_ = load<uint64_t>(size - 8);
    } else if (size >= 4) {
      head_ = load<uint32_t>(0);
      tail_ = load<uint32_t>(size - 4);
    } else if (size > 0) {
      head_ = load<uint8_t>(0) | (load<uint8_t>(size / 2) << 8);
      tail_ = load<uint8_t>(size - 1);
    }
  }

  bool operator==(const Word& other) const {
    return head_ == other.head_ && tail_ == other.tail_ && text_.size() == other.text_.size() &&
           (isShort() || text_ == other.text_);
  }
  friend size_t hash_value(const Word& word) {
    return word.isShort() ? (word.head_ * 0x9E3779B97F4A7C15) + word.tail_ : std::hash<std::string_view>()(word.text_);
  }

 private:
  [[nodiscard]] bool isShort() const { return text_.size() <= 16; }
  template <typename Integer>
  [[nodiscard]] Integer load(size_t offset) const {
    Integer value;
    std::memcpy(&value, text_.data() + offset, sizeof value);
    return value;
  }

  std::string_view text_;
  uint64_t head_ = 0;
  uint64_t tail_ = 0;
};

template <typename Mapped>
using WordMap = boost::unordered_flat_map<Word, Mapped>;

}  // namespace ptxopt::grammar
