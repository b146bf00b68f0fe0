#include <spdlog/fmt/fmt.h>

#include <nlohmann/json.hpp>

#include "driver/files.h"
#include "tests/gpu/jobs.h"

namespace ptxopt::tests {

void writeJobs(const std::filesystem::path& folder, const std::vector<Job>& jobs) {
  std::filesystem::create_directories(folder);
  auto list = nlohmann::json::array();
  for (const Job& job : jobs) {
    driver::writeFile(folder / fmt::format("{}.before", list.size()), job.before);
    driver::writeFile(folder / fmt::format("{}.after", list.size()), job.after);
    list.push_back({{"name", job.name},
                    {"entry", job.entry},
                    {"constants", job.hints.constants},
                    {"floatTypes", job.hints.floatTypes},
                    {"leastSpeedup", job.leastSpeedup},
                    {"reducedOperands", job.reducedOperands}});
  }
  driver::writeFile(folder / "jobs.json", list.dump(1));
}

std::vector<Job> readJobs(const std::filesystem::path& folder) {
  std::vector<Job> jobs;
  for (const auto& job : nlohmann::json::parse(driver::readFile(folder / "jobs.json"))) {
    jobs.push_back({.name = job.at("name"),
                    .entry = job.at("entry"),
                    .before = driver::readFile(folder / fmt::format("{}.before", jobs.size())),
                    .after = driver::readFile(folder / fmt::format("{}.after", jobs.size())),
                    .hints = {.constants = job.at("constants"), .floatTypes = job.at("floatTypes")},
                    .leastSpeedup = job.at("leastSpeedup"),
                    .reducedOperands = job.at("reducedOperands")});
  }
  return jobs;
}

}  // namespace ptxopt::tests
