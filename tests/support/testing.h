// What every C test starts from. Tests run in the project's root.
#ifndef TILESTEP_TESTING_H
#define TILESTEP_TESTING_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "gpu/gpu.h"

// Ends the whole test program as skipped, saying why.
_Noreturn void skip_module(const char *reason);
void require_nvcc(void);
// Skips the test program if there is no GPU.
ts_backend *open_test_gpu(const ts_gpu_options *options);

_Noreturn void fail_with(const ts_error *error);

static inline void assert_succeeded(bool succeeded, const ts_error *error)
{
    if (!succeeded)
        fail_with(error);
}

void assert_contains(const char *text, const char *part);

#endif
