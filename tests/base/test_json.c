// The JSON writer: what it writes is read back as what was given.
#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "testing.h"
#include "types/value_json.h"

static void members_and_items_get_their_commas(void **state)
{
    (void)state;
    ts_buffer json = {0};
    ts_json_open(&json, NULL, '{');
    ts_json_number(&json, "most", UINT64_MAX);
    ts_json_key(&json, "a \"key\"");
    ts_json_open(&json, NULL, '[');
    ts_json_signed(&json, NULL, INT64_MIN);
    ts_json_real(&json, NULL, 0.1);
    ts_json_real(&json, NULL, -INFINITY);
    ts_json_text(&json, NULL, "\033[é\xff\n ");
    ts_json_null(&json, NULL);
    ts_json_close(&json, ']');
    ts_json_close(&json, '}');
    assert_string_equal(json.data, "{\"most\": 18446744073709551615, \"a \\\"key\\\"\": "
                                   "[-9223372036854775808, 0.1, \"-inf\", "
                                   "\"\\u001b[é\\ufffd\\n \", null]}");
    free(json.data);
}

static void printing_indents_all_but_lists_of_numbers(void **state)
{
    (void)state;
    ts_buffer json = {0};
    ts_buffer_printf(&json, "{\"a\": [1, 2], \"b\": [{\"c\": \"], \\\"{\"}, {}], \"d\": []}");
    char *text;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    ts_json_print(&json, stream);
    fclose(stream);
    assert_string_equal(text, "{\n  \"a\": [1, 2],\n  \"b\": [\n    {\n      \"c\": \"], \\\"{\"\n"
                              "    },\n    {}\n  ],\n  \"d\": []\n}\n");
    free(text);
    free(json.data);
}

static void floats_read_back_as_themselves_in_no_more_digits_than_their_text(void **state)
{
    (void)state;
    const ts_type *type = ts_builtin_type(TS_TYPE_FLOAT, sizeof(float));
    ts_buffer json = {0}, text = {0};
    for (uint64_t bits = 0; bits <= UINT32_MAX; bits += 40009) {
        float number;
        memcpy(&number, &(uint32_t){(uint32_t)bits}, sizeof number);
        if (!isfinite(number))
            continue;
        ts_buffer_clear(&json);
        ts_buffer_clear(&text);
        ts_json_value(&json, NULL, type, &number);
        ts_value_text(type, &number, false, &text);
        json_t *read = json_loads(json.data, JSON_DECODE_ANY, NULL);
        assert_true(json_is_number(read) && (float)json_number_value(read) == number);
        assert_true(json.size <= text.size);
        json_decref(read);
    }
    free(json.data);
    free(text.data);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(members_and_items_get_their_commas),
        cmocka_unit_test(printing_indents_all_but_lists_of_numbers),
        cmocka_unit_test(floats_read_back_as_themselves_in_no_more_digits_than_their_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
