// The words for where wrong cells lie.
#include <stdlib.h>
#include <string.h>

#include "run/verdicts.h"
#include "testing.h"

#define ASSERT_PATTERN(rows, columns, is_wrong, words)                                             \
    do {                                                                                           \
        uint8_t verdicts[(rows) * (columns)];                                                      \
        for (int i = 0; i < (rows) * (columns); i++) {                                             \
            int row __attribute__((unused)) = i / (columns);                                       \
            int column __attribute__((unused)) = i % (columns);                                    \
            verdicts[i] = (is_wrong) ? TS_CELL_WRONG : TS_CELL_RIGHT;                              \
        }                                                                                          \
        assert_words(verdicts, rows, columns, words);                                              \
    } while (0)

static void assert_words(const uint8_t *verdicts, uint64_t rows, uint64_t columns,
                         const char *words)
{
    ts_buffer text = {0};
    ts_describe_pattern(verdicts, rows, columns, (uint64_t[]){TS_MIN(rows, 8U), 8}, &text);
    assert_string_equal(text.data, words);
    free(text.data);
}

static void test_rows_and_columns(void **state)
{
    (void)state;
    ASSERT_PATTERN(32, 24, row >= 24, "the last 8 rows");
    ASSERT_PATTERN(32, 24, row >= 24 && i % 11, "most of the last 8 rows");
    ASSERT_PATTERN(32, 24, column, "every column but the first");
    ASSERT_PATTERN(32, 24, row == 5, "row 5");
    ASSERT_PATTERN(32, 24, column % 2, "the odd columns");
    ASSERT_PATTERN(32, 24, row % 8 >= 6, "the last 2 rows of every 8");
    ASSERT_PATTERN(1, 100, column >= 96, "the last 4 cells");
}

static void test_tiles_and_edges(void **state)
{
    (void)state;
    ASSERT_PATTERN(32, 24, row >= 8 || column >= 8, "every tile but the first");
    ASSERT_PATTERN(32, 24, row >= 24 && column >= 16, "the last tile");
    ASSERT_PATTERN(32, 24, row > 29 && column < 3, "the first 3 columns of the last 2 rows");
    ASSERT_PATTERN(32, 24, row > 29 || column > 21, "the last 2 rows, and the last 2 columns");
    ASSERT_PATTERN(32, 24, row % 31 == 0 || column % 23 == 0,
                   "the first and the last row, and the first and the last column");
}

static void test_the_rest(void **state)
{
    (void)state;
    ASSERT_PATTERN(32, 32, row < column, "the cells above the diagonal");
    ASSERT_PATTERN(32, 32, row != column, "the cells off the diagonal");
    ASSERT_PATTERN(32, 24, true, "every cell");
    ASSERT_PATTERN(32, 24, i % 13, "nearly every cell");
    ASSERT_PATTERN(32, 24, i % 13 == 0, "scattered cells");
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_rows_and_columns),
                                       cmocka_unit_test(test_tiles_and_edges),
                                       cmocka_unit_test(test_the_rest)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
