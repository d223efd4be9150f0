// Values as text and back, the parts of a type, lane offsets, and device printf's formats.
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "event/printf.h"
#include "testing.h"

static void assert_round_trip(ts_type_kind kind, uint64_t size, const char *text, const char *shown)
{
    const ts_type *type = ts_builtin_type(kind, size);
    uint64_t bytes = 0;
    ts_error error = {0};
    ts_buffer result = {0};
    if (ts_value_parse(type, text, &bytes, &error))
        ts_value_text(type, &bytes, false, &result);
    assert_string_equal(error.message ? error.message : result.data, shown);
    ts_error_clear(&error);
    free(result.data);
}

static void values_come_back_in_their_fewest_digits(void **state)
{
    (void)state;
    assert_round_trip(TS_TYPE_FLOAT, 4, "0.1f", "0.1");
    assert_round_trip(TS_TYPE_FLOAT, 4, "100", "100");
    assert_round_trip(TS_TYPE_FLOAT, 4, "0.33333334", "0.33333334");
    assert_round_trip(TS_TYPE_FLOAT, 2, "2049", "2048");
    assert_round_trip(TS_TYPE_SIGNED, 1, "-128", "-128");
    assert_round_trip(TS_TYPE_SIGNED, 4, "0xffffffff", "-1");
    assert_round_trip(TS_TYPE_BOOL, 1, "true", "true");
}

static void values_that_do_not_fit_are_refused(void **state)
{
    (void)state;
    assert_round_trip(TS_TYPE_SIGNED, 1, "128", "128 does not fit in char");
    assert_round_trip(TS_TYPE_UNSIGNED, 4, "-1", "-1 does not fit in unsigned int");
    assert_round_trip(TS_TYPE_FLOAT, 2, "70000", "70000 does not fit in half");
    assert_round_trip(TS_TYPE_SIGNED, 4, "1.5", "'1.5' is not a whole number");
    assert_round_trip(TS_TYPE_FLOAT, 4, "1,5", "'1,5' is not a number");
}

static void every_short_float_survives_as_a_number(void **state)
{
    (void)state;
    for (ts_type_kind kind = TS_TYPE_FLOAT; kind <= TS_TYPE_BFLOAT; kind++) {
        for (uint32_t pattern = 0; pattern <= UINT16_MAX; pattern++) {
            uint16_t bits = (uint16_t)pattern, again;
            double number = ts_value_number(ts_builtin_type(kind, 2), &bits);
            ts_value_store(ts_builtin_type(kind, 2), number, &again);
            assert_true(isnan(number) || again == bits);
        }
    }
}

static void cells_are_named_by_the_size_of_the_access(void **state)
{
    (void)state;
    ts_arena arena = {0};
    const ts_type *real = ts_builtin_type(TS_TYPE_FLOAT, 4);
    ts_field fields[] = {{"re", 0, real}, {"im", 4, real}};
    ts_type pair = {TS_TYPE_STRUCT, "pair", 8, .count = 2, .fields = fields};
    ts_region tile = {.name = "tile",
                      .type = ts_array_type(&arena, ts_array_type(&arena, &pair, 8), 4)};
    assert_string_equal(tile.type->name, "pair[4][8]");
    assert_int_equal(ts_leaf_count(tile.type), 64);
    ts_buffer names = {0};
    ts_region_cell_name(&tile, 252, 4, &names);
    ts_region_cell_name(&tile, 72, 8, &names);
    ts_region_cell_name(&tile, -4, 4, &names);
    assert_string_equal(names.data, "tile[3][7].imtile[1][1]tile[-1][7].im");
    free(names.data);
    ts_arena_free(&arena);
}

static void rows_of_a_tile_stay_compact(void **state)
{
    (void)state;
    int64_t list[TS_WARP_SIZE];
    for (int lane = 0; lane < TS_WARP_SIZE; lane++)
        list[lane] = 100 + lane % 8 * 4 - lane / 8 * 512;
    ts_offsets offsets = ts_compact_offsets(list, UINT32_MAX);
    assert_null(offsets.list);
    assert_int_equal(ts_lane_offset(&offsets, 31), list[31]);
    list[20]++;
    assert_non_null(ts_compact_offsets(list, UINT32_MAX).list);
    assert_null(ts_compact_offsets(list, ~(1U << 20)).list);
}

static bool read_argument(void *context, uint32_t offset, void *bytes, uint32_t size)
{
    if (offset + size > 4 * sizeof(int32_t))
        return false;
    memcpy(bytes, (const char *)context + offset, size);
    return true;
}

static bool refuse_string(void *context, uint64_t address, ts_buffer *text)
{
    (void)context, (void)address, (void)text;
    return false;
}

static void assert_prints(const char *format, const char *printed)
{
    int32_t words[] = {4, -1, 0, 0};
    ts_buffer text = {0};
    ts_printf_format(format, &(ts_printf_arguments){words, read_argument, refuse_string}, &text);
    assert_string_equal(text.data, printed);
    free(text.data);
}

static void formats_are_followed_or_left_as_text(void **state)
{
    (void)state;
    assert_prints("%*d|%%", "  -1|%");
    assert_prints("%d %hhu", "4 255");
    assert_prints("%d %lld", "4 0");
    assert_prints("%s %s", "(bad address) (null)");
    assert_prints("%n %q %", "%n %q %");
    assert_prints("%lld %lld %d", "-4294967292 0 %d");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_come_back_in_their_fewest_digits),
        cmocka_unit_test(values_that_do_not_fit_are_refused),
        cmocka_unit_test(every_short_float_survives_as_a_number),
        cmocka_unit_test(cells_are_named_by_the_size_of_the_access),
        cmocka_unit_test(rows_of_a_tile_stay_compact),
        cmocka_unit_test(formats_are_followed_or_left_as_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
