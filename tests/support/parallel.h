// Spreads independent jobs over threads.
#pragma once

#include <atomic>
#include <future>
#include <vector>

namespace ptxopt::tests {

// The result of `work(item)` for each item, in order. An exception reaches the caller.
template <typename Item, typename Work>
auto mapInParallel(const std::vector<Item>& items, unsigned jobs, Work work) {
  std::vector<std::invoke_result_t<Work, const Item&>> results(items.size());
  std::atomic<size_t> next = 0;
  std::vector<std::future<void>> workers;
  workers.reserve(jobs);
  for (unsigned job = 0; job < jobs; ++job) {
    workers.push_back(std::async(std::launch::async, [&] {
      for (size_t index = next++; index < items.size(); index = next++) results[index] = work(items[index]);
    }));
  }
  for (std::future<void>& worker : workers) worker.get();
  return results;
}

}  // namespace ptxopt::tests
