// Ranges, and finding `main`.
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "job/range.h"
#include "testing.h"
#include "toolchain/compile.h"

static bool has_main(const char *text)
{
    char path[] = "/tmp/tilestep-main-XXXXXX";
    int descriptor = mkstemp(path);
    assert_true(ts_write_all(descriptor, text, strlen(text)));
    close(descriptor);
    bool found = ts_source_has_main(path);
    unlink(path);
    return found;
}

static void main_is_found_however_it_is_laid_out(void **state)
{
    (void)state;
    assert_true(has_main("int main() {}"));
    assert_true(has_main("// old line ends\rint main() {}"));
    assert_true(has_main("\xef\xbb\xbfint\r\nmain /* why */ (void)\r\n{}"));
    assert_true(has_main("char quote = '\"'; auto main() -> int {}"));
    assert_true(has_main("int big = 1'000;\nint main() {}"));
    assert_true(has_main("int big = 1'000; int main() {}"));
}

static void mentions_of_main_are_not_main(void **state)
{
    (void)state;
    assert_false(has_main("// int main() {}\n/* int main() */"));
    assert_false(has_main("const char *text = \"\\\" int main()\";"));
    assert_false(has_main("void domain(); void main_loop(); int main; void f() { x.main(); }"));
    assert_false(has_main("/* never closed"));
    assert_false(ts_source_has_main("no such file.cu"));
}

static void ranges_parse_or_say_why_not(void **state)
{
    (void)state;
    ts_range range;
    ts_error error = {0};
    assert_true(ts_range_parse("2-7", &range, &error) && range.first == 2 && range.count == 6);
    assert_true(ts_launch_range_parse("3", &range, &error) && range.first == 2 && range.count == 1);
    assert_true(ts_launch_range_parse("all", &range, &error) && range.count == TS_NONE);
    assert_false(ts_launch_range_parse("0", &range, &error));
    assert_contains(error.message, "from 1");
    const char *wrong[] = {"", "-1", "3-", "7-2", "1,2", "99999999999999999999999"};
    for (size_t i = 0; i < TS_COUNT(wrong); i++)
        assert_false(ts_range_parse(wrong[i], &range, &error));
    ts_error_clear(&error);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(main_is_found_however_it_is_laid_out),
        cmocka_unit_test(mentions_of_main_are_not_main),
        cmocka_unit_test(ranges_parse_or_say_why_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
