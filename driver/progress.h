// A line on the terminal that shows what a long run is doing.
#pragma once

#include <atomic>
#include <chrono>
#include <string>
#include <thread>

namespace ptxopt::driver {

// Shows nothing until a moment after `start`, nor if standard error is no terminal. The line goes with this object.
class ProgressLine {
 public:
  using Clock = std::chrono::steady_clock;

  ProgressLine(std::string label, Clock::time_point start);

  void update(size_t done, size_t total) {
    done_ = done;
    total_ = total;
  }

 private:
  void show(const std::stop_token& stop) const;
  [[nodiscard]] std::string text() const;

  std::string label_;
  Clock::time_point start_;
  std::atomic<size_t> done_ = 0;
  std::atomic<size_t> total_ = 0;
  std::jthread painter_;
};

}  // namespace ptxopt::driver
