// ptx-opt for C++17. This only wraps the C interface, so it suits any compiler and standard library.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "ptx_opt.h"

namespace ptxopt {

struct Optimized {
  explicit operator bool() const { return status == PTXOPT_OK; }

  ptxopt_status status = PTXOPT_FAILED;
  std::string text;         // Empty unless the status is PTXOPT_OK.
  std::string diagnostics;  // The error, or what --remarks, --stats and --report ask for.
};

// `options` are spelled as on the command line: "--arch=sm_90 --remarks". Safe from many threads.
inline Optimized optimizePtx(std::string_view ptx, const std::string& options = {}) {
  const std::unique_ptr<ptxopt_result, decltype(&ptxopt_free)> result(
      ptxopt_optimize(ptx.data(), ptx.size(), options.c_str()), ptxopt_free);
  if (result == nullptr) return {PTXOPT_FAILED, "", "out of memory\n"};
  return {static_cast<ptxopt_status>(result->status), {result->text, result->text_size}, result->diagnostics};
}

}  // namespace ptxopt
