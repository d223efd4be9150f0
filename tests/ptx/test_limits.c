// PTX that is made to take for ever, or all the memory, is refused with the limit that it passes.
#include <stdlib.h>
#include <string.h>

#include "ptx/deep_frames.h"
#include "ptx/module.h"
#include "testing.h"

#define HEAD ".version 8.0\n.target sm_80\n.address_size 64\n"

static void repeat(ts_buffer *ptx, const char *text, size_t times)
{
    for (size_t length = strlen(text); times; times--)
        ts_buffer_add(ptx, text, length);
}

static void assert_refused(ts_buffer ptx, const char *cause)
{
    ts_error error = {0};
    assert_null(ts_module_read(&(ts_module_input){.ptx = ptx.data, .ptx_size = ptx.size}, &error));
    assert_contains(error.message, cause);
    ts_error_clear(&error);
    free(ptx.data);
}

static void deep_nesting(void **state)
{
    (void)state;
    ts_buffer ptx = {0};
    ts_buffer_printf(&ptx, HEAD ".entry k()");
    repeat(&ptx, "{", 1000000);
    assert_refused(ptx, "limit of 64");
}

static void countless_registers(void **state)
{
    (void)state;
    ts_buffer ptx = {0};
    ts_buffer_printf(&ptx, HEAD ".entry k() { .reg .b32 %%r<4000000000>; ret; }");
    assert_refused(ptx, "far more registers");
}

static void countless_files(void **state)
{
    (void)state;
    ts_buffer ptx = {0};
    ts_buffer_printf(&ptx, HEAD);
    repeat(&ptx, ".file 1 \"a\"\n", TS_MAX_SOURCE_FILES + 1);
    assert_refused(ptx, "limit of 2048 files");
}

// Every variable has the same long list of places.
static void debug_entries_that_share_their_data(void **state)
{
    (void)state;
    enum { VARIABLES = 20000, VARIABLE_BYTES = 12, OTHER_BYTES = 20, PLACES = 50000 };
    ts_buffer ptx = {0};
    ts_buffer_printf(&ptx, HEAD ".file 1 \"kernel.ptx\"\n.entry k() { start: ret; }\n"
                                ".section .debug_abbrev {\n"
                                ".b8 1, 0x24, 0, 0x0b, 0x0b, 0, 0\n"
                                ".b8 2, 0x2e, 1, 0x11, 0x01, 0x03, 0x08, 0, 0\n"
                                ".b8 3, 0x34, 0, 3, 8, 0x3a, 0x0b, 0x49, 0x13, 2, 6, 0, 0, 0 }\n");
    ts_buffer_printf(&ptx,
                     ".section .debug_info { .b32 %d .b16 2 .b32 0 .b8 8\n"
                     ".b8 1, 4 .b8 2 .b64 start .b8 107, 0\n",
                     VARIABLES * VARIABLE_BYTES + OTHER_BYTES);
    repeat(&ptx, ".b8 3, 118, 0, 1 .b32 11, 0\n", VARIABLES);
    ts_buffer_printf(&ptx, "}\n.section .debug_loc {\n");
    repeat(&ptx, ".b64 1, 1 .b16 8 .b64 0\n", PLACES);
    ts_buffer_printf(&ptx, "}\n");
    assert_refused(ptx, "limit of 2048 MiB");
}

static bool is_too_deep(const char *target, unsigned frame_bytes, size_t instructions)
{
    ts_buffer ptx = {0};
    ts_buffer_printf(&ptx, ".target %s\n.entry k() { .local .b8 __local_depot7[%u];\n", target,
                     frame_bytes);
    repeat(&ptx, "st.u64 [%SP+78472], %rd21628;\n", instructions);
    ts_buffer_printf(&ptx, "$L__func_end7: }");
    bool is = ts_is_too_deep_for_gpu(ptx.data);
    free(ptx.data);
    return is;
}

static void only_a_long_debug_kernel_with_a_large_frame_is_too_deep(void **state)
{
    (void)state;
    assert_true(is_too_deep("sm_90a, debug", 253072, 130000));
    assert_false(is_too_deep("sm_90a", 253072, 130000));
    assert_false(is_too_deep("sm_90a, debug", 80000, 130000));
    assert_false(is_too_deep("sm_90a, debug", 253072, 1000));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(deep_nesting),
        cmocka_unit_test(only_a_long_debug_kernel_with_a_large_frame_is_too_deep),
        cmocka_unit_test(countless_registers),
        cmocka_unit_test(countless_files),
        cmocka_unit_test(debug_entries_that_share_their_data),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
