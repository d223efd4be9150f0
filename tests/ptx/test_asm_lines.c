// An instruction of an asm statement has the line on which it is written.
#include <string.h>

#include "ptx/module.h"
#include "testing.h"

static const char source[] = "__global__ void k() { // asm\n"
                             "    asm volatile(\"wgmma.fence.sync.aligned;\\n\" // bar.sync\n"
                             "                 \"\\n\\tbar.sync 0;\"\n"
                             "                 \"membar.\" SCOPE \";\"\n"
                             "                 FROM_A_MACRO\n"
                             "                 ::: \"memory\");\n"
                             "    plasma(1,\n"
                             "           2); }\n";

static const char ptx[] = ".version 8.0\n.target sm_90a\n.address_size 64\n.file 1 \"k.cu\"\n"
                          ".entry k() {\n.loc 1 6 5\n"
                          "wgmma.fence.sync.aligned;\nbar.sync 0;\nmembar.gl;\nnanosleep.u32 1;\n"
                          ".loc 1 8 5\nret;\n}\n";

static void each_instruction_has_its_own_line(void **state)
{
    (void)state;
    ts_source user = {"k.cu", source, strlen(source)};
    ts_module_input input = {
        .ptx = ptx, .ptx_size = strlen(ptx), .sources = &user, .source_count = 1};
    ts_error error = {0};
    ts_module *module = ts_module_read(&input, &error);
    assert_non_null(module);
    const uint32_t lines[] = {2, 3, 4, 2, 8};
    for (size_t i = 0; i < TS_COUNT(lines); i++)
        assert_int_equal(module->instructions[i].location.line, lines[i]);
    ts_module_free(module);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_instruction_has_its_own_line)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
