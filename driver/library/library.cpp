#include "driver/messages.h"
#include "driver/report.h"

#pragma GCC visibility push(default)
#include "ptx-opt/ptx_opt.h"
#pragma GCC visibility pop

namespace ptxopt::driver {
namespace {

constexpr const char* kInputName = "<input>";

// Owns the strings that the caller sees.
struct OwningResult : ptxopt_result {
  Outcome outcome;
};

ptxopt_status run(std::string_view ptx, const char* options, Outcome& outcome) {
  try {
    const Settings settings = parseSettings(splitWords(options));
    grammar::checkSize(ptx.size());
    Outcome done = runJob(kInputName, std::string(ptx), settings);
    outcome.diagnostics = done.diagnostics + formatReport({&done.report, 1}, settings.report);
    outcome.text = std::move(done.text);
    return PTXOPT_OK;
  } catch (const UsageError& error) {
    outcome.diagnostics = formatError("ptx-opt", error);
    return PTXOPT_BAD_OPTIONS;
  } catch (const grammar::ReadError& error) {
    outcome.diagnostics = formatError(kInputName, error);
    return PTXOPT_BAD_INPUT;
  } catch (const std::exception& error) {
    outcome.diagnostics = formatError(kInputName, error);
    return PTXOPT_FAILED;
  }
}

}  // namespace
}  // namespace ptxopt::driver

using ptxopt::driver::OwningResult;

ptxopt_result* ptxopt_optimize(const char* ptx, size_t size, const char* options) try {
  auto result = std::make_unique<OwningResult>();
  result->status =
      ptxopt::driver::run({ptx, ptx == nullptr ? 0 : size}, options == nullptr ? "" : options, result->outcome);
  result->text = result->outcome.text.c_str();
  result->text_size = result->outcome.text.size();
  result->diagnostics = result->outcome.diagnostics.c_str();
  return result.release();
} catch (const std::bad_alloc&) {
  return nullptr;
}

void ptxopt_free(ptxopt_result* result) { delete static_cast<OwningResult*>(result); }

const char* ptxopt_version() { return ptxopt::driver::version(); }
