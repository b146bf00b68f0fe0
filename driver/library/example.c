/* Optimizes the PTX on standard input, as a JIT would before it loads a module: example [OPTIONS] < in.ptx */
#include <ptx-opt/ptx_opt.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char** argv) {
  char* ptx = NULL;
  size_t capacity = 0;
  const ssize_t size = getdelim(&ptx, &capacity, '\0', stdin);

  struct ptxopt_result* result = ptxopt_optimize(ptx, size < 0 ? 0 : (size_t)size, argc > 1 ? argv[1] : NULL);
  free(ptx);
  if (result == NULL) return PTXOPT_FAILED;

  fputs(result->diagnostics, stderr);
  fputs(result->text, stdout); /* Or: cuModuleLoadData(&module, result->text). */
  const int status = result->status;
  ptxopt_free(result);
  return status;
}
