// Scenario files: what they mean, and how their mistakes are reported.
#include <stdlib.h>
#include <string.h>

#include "lesson/scenario.h"
#include "testing.h"

#define HEAD "format: 1\nsource: k.cu\n"

static ts_scenario *parse(const char *text)
{
    ts_error error = {0};
    ts_scenario *scenario = ts_scenario_parse("lesson.yaml", text, &error);
    assert_succeeded(scenario, &error);
    return scenario;
}

static void assert_rejected(const char *text, const char *complaint)
{
    ts_error error = {0};
    assert_null(ts_scenario_parse("lesson.yaml", text, &error));
    assert_contains(error.message, complaint);
    ts_error_clear(&error);
}

static void variants_inherit_and_override(void **state)
{
    (void)state;
    ts_scenario *scenario = parse(HEAD "block: [16, 8]\nargs: {a: [[1, 2], [3, 4]], n: 4}\n"
                                       "findings: [data-race]\n"
                                       "variants:\n- name: one\n"
                                       "- {name: two, block: 32, args: {n: 8}, findings: []}\n");
    const ts_variant *one = &scenario->variants[0], *two = &scenario->variants[1];
    assert_string_equal(scenario->name, "lesson");
    assert_int_equal(one->spec.defaults.block.y, 8);
    assert_int_equal(two->spec.defaults.block.y, 1);
    assert_string_equal(two->spec.defaults.arguments.items[0], "a=1,2;3,4");
    assert_string_equal(two->spec.defaults.arguments.items[2], "n=8");
    assert_int_equal(one->spec.defaults.arguments.count, 2);
    assert_int_equal(one->required_findings.count, 1);
    assert_true(two->states_findings && !two->required_findings.count);
    ts_scenario_free(scenario);
}

static void files_from_windows_read_alike(void **state)
{
    (void)state;
    ts_scenario *scenario =
        parse("\xef\xbb\xbf"
              "format: 1\r\nsource: k.cu\r\ntitle: Caf\xc3\xa9 \r\n"
              "optimize: True\r\nstops:\r\n- at: end\r\n  say: >-\r\n    one\r\n    two\r\n");
    assert_string_equal(scenario->title, "Caf\xc3\xa9");
    assert_string_equal(scenario->variants[0].stops[0].say, "one two");
    ts_scenario_free(scenario);
}

static void mistakes_give_their_line(void **state)
{
    static const char *const cases[][2] = {
        {"", "lesson.yaml:1: the file is empty"},
        {"source: k.cu\n", "starts with 'format: 1'"},
        {"format: 2\nnovelty: 1\n", ":1: this scenario is for a newer tilestep"},
        {"format: 1\n", "'source', the kernel's file, is missing"},
        {HEAD "blok: 4\n", ":3: a scenario has no key 'blok'; the allowed keys are format, title"},
        {HEAD "block: 4\nblock: 8\n", ":4: 'block' is given twice"},
        {HEAD "block: many\n", ":3: 'many' is not a size"},
        {HEAD "findings: [race]\n", ":3: 'race' is not one of launch-error"},
        {HEAD "args:\n\tn: 4\n", ":4: "},
        {HEAD "variants:\n- name: ../up\n", ":4: a variant needs a name of letters"},
        {HEAD "variants:\n- name: a\n- name: a\n", ":5: two variants are named 'a'"},
        {HEAD "steps:\n- copy: a\n", ":4: a step is a launch"},
        {HEAD "stops:\n- say: hello\n", ":4: a stop needs 'at'"},
        {HEAD "stops:\n- at: {line: 3}\n",
         ":4: 'at' has no key 'line'; the allowed keys are before"},
        {HEAD "stops:\n- at: end\n  ask: what?\n", ":4: 'ask' and 'answer' go together"},
        {HEAD "stops:\n- at: end\n  say: {x}\n", ":5: a text belongs here; quote it"},
        {HEAD "stops:\n- at: end\n  say: it is {a[}\n", ":5: expected a name or a number at '}'"},
        {HEAD "stops:\n- at: end\n  say: a {if x}b\n", ":5: {if} needs an {end}"},
        {HEAD "stops:\n- at: end\n  say: a\n  if: total(a)\n", ":6: there is no function 'total'"},
    };
    (void)state;
    for (size_t index = 0; index < TS_COUNT(cases); index++)
        assert_rejected(cases[index][0], cases[index][1]);
}

static void assert_repetition_rejected(const char *head, const char *piece, size_t times,
                                       const char *tail, const char *complaint)
{
    ts_buffer text = {0};
    ts_buffer_printf(&text, HEAD "%s", head);
    while (times--)
        ts_buffer_printf(&text, "%s", piece);
    ts_buffer_printf(&text, "%s", tail);
    assert_rejected(text.data, complaint);
    free(text.data);
}

static void input_past_a_limit_is_refused(void **state)
{
    const char *condition = "stops:\n- at: end\n  say: a\n  if: ";
    (void)state;
    assert_repetition_rejected("title: ", "[", 500000, "", "nested deeper than the limit");
    assert_repetition_rejected(condition, "(", 100000, "", "nested deeper than the limit");
    assert_repetition_rejected(condition, "1+", 100000, "1", "nested deeper than the limit");
    assert_repetition_rejected("title: ", "a", TS_MAX_SCENARIO_BYTES, "", "larger than the limit");
    assert_repetition_rejected("define: [", "A,", 5000, "]", "longer than the limit");
}

static void aliases_cannot_multiply_without_bound(void **state)
{
    ts_buffer head = {0};
    (void)state;
    ts_buffer_printf(&head, "title: &long %0100000d\ndefine: [", 0);
    assert_repetition_rejected(head.data, "*long,", 4000, "]", "aliases make this file larger");
    free(head.data);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(variants_inherit_and_override),
        cmocka_unit_test(files_from_windows_read_alike),
        cmocka_unit_test(mistakes_give_their_line),
        cmocka_unit_test(input_past_a_limit_is_refused),
        cmocka_unit_test(aliases_cannot_multiply_without_bound),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
