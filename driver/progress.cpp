#include "driver/progress.h"

#include <spdlog/fmt/fmt.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <condition_variable>
#include <mutex>

#include "driver/messages.h"

namespace ptxopt::driver {

using namespace std::chrono_literals;

ProgressLine::ProgressLine(std::string label, Clock::time_point start) : label_(std::move(label)), start_(start) {
  if (isatty(STDERR_FILENO) != 0) painter_ = std::jthread([this](const std::stop_token& stop) { show(stop); });
}

void ProgressLine::show(const std::stop_token& stop) const {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any sleeper;
  bool shown = false;
  for (auto next = start_ + 500ms; !sleeper.wait_until(lock, stop, next, [&] { return stop.stop_requested(); });
       next = Clock::now() + 100ms) {
    fmt::print(stderr, "\r{}\033[K", text());
    shown = true;
  }
  if (shown) fmt::print(stderr, "\r\033[K");
}

std::string ProgressLine::text() const {
  const std::string functions = done_ < total_ ? fmt::format(", {} of {} functions", done_.load(), total_.load()) : "";
  std::string line = fmt::format("ptx-opt: {} s{}: {}", (Clock::now() - start_) / 1s, functions, printable(label_));
  // A line that wraps could not be taken back.
  winsize window{};
  if (ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col > 0) line = line.substr(0, window.ws_col - 1U);
  return line;
}

}  // namespace ptxopt::driver
