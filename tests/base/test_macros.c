// Callers hand these the results of readers, which must not be asked twice.
#include "testing.h"

static void the_least_and_the_greatest_evaluate_each_argument_once(void **state)
{
    (void)state;
    int low = 1, high = 9;
    assert_int_equal(TS_MIN(low++, high--), 1);
    assert_int_equal(TS_MAX(low++, high--), 8);
    assert_int_equal(TS_MAX(0, TS_MIN(low++, high--)), 3);
    assert_int_equal(low, 4);
    assert_int_equal(high, 6);
}

static void they_compare_in_the_wider_type(void **state)
{
    (void)state;
    assert_int_equal(TS_MIN((uint32_t)7, 1ULL << 32), 7);
    assert_true(TS_MAX(1, 1.5) == 1.5);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_least_and_the_greatest_evaluate_each_argument_once),
        cmocka_unit_test(they_compare_in_the_wider_type),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
