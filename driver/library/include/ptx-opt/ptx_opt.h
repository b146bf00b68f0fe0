/* ptx-opt as a library: PTX text in, PTX text and diagnostics out. Calls share no state, so any number of threads may
 * make them at once. */
#ifndef PTX_OPT_H
#define PTX_OPT_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(readability-identifier-naming) */
enum ptxopt_status {
  PTXOPT_OK = 0,
  PTXOPT_BAD_INPUT = 1, /* The text is not PTX. */
  PTXOPT_BAD_OPTIONS = 2,
  PTXOPT_FAILED = 3 /* For any other reason, such as --measure without ptxas. */
};

/* Both strings end with a NUL, and last until ptxopt_free. */
struct ptxopt_result {
  int status;
  const char* text; /* Empty unless the status is PTXOPT_OK. */
  size_t text_size;
  const char* diagnostics; /* The error, or what --remarks, --stats and --report ask for. */
};
/* NOLINTEND(readability-identifier-naming) */

/* `size` may count a final NUL, as NVRTC's does. `options` is NULL, or spelled as on the command line:
 * "--arch=sm_90 --remarks". Returns NULL only if memory runs out. */
struct ptxopt_result* ptxopt_optimize(const char* ptx, size_t size, const char* options);

/* Takes NULL too. */
void ptxopt_free(struct ptxopt_result* result);

/* Such as "0.1.0". */
const char* ptxopt_version(void);

#ifdef __cplusplus
}
#endif

#endif
