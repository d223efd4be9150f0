#include "testing.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "toolchain/compile.h"

enum { SKIPPED_STATUS = 77 };

void skip_module(const char *reason)
{
    printf("SKIPPED: %s\n", reason);
    exit(SKIPPED_STATUS);
}

void require_nvcc(void)
{
    char *nvcc = ts_find_nvcc();
    if (!nvcc)
        skip_module("this test needs nvcc");
    free(nvcc);
}

ts_backend *open_test_gpu(const ts_gpu_options *options)
{
    static ts_error error;
    ts_backend *gpu = ts_gpu_open_with(options, &error);
    if (!gpu) {
        ts_error_set(&error, "this test needs a GPU, and %s", error.message);
        skip_module(error.message);
    }
    return gpu;
}

void fail_with(const ts_error *error)
{
    fail_msg("%s", error->message ? error->message : "failed without a message");
    abort(); // cmocka has jumped out by now
}

void assert_contains(const char *text, const char *part)
{
    if (!text || !strstr(text, part))
        fail_msg("\"%s\" is not in:\n%s", part, text ? text : "(null)");
}
