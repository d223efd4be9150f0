// The changes that are guessed from a source's text. Each must keep what a lone thread computes.
#include <stdlib.h>
#include <string.h>

#include "recordings.h"
#include "schedule/fix/candidates.h"

typedef struct example {
    ts_finding_kind kind;
    const char *advice, *cell;
    uint32_t lines[2];
} example;

// The source after the first fix of that name, with each run of spaces as one; or "".
static const char *fixed(const char *text, example given, const char *name)
{
    static char result[1024];
    ts_place places[] = {{"k.cu", "", given.lines[0]}, {"k.cu", "", given.lines[1]}};
    const ts_finding finding = {
        .kind = given.kind,
        .remedy = given.advice,
        .cell = given.cell ? given.cell : "",
        .locations = places,
        .location_count = 2,
        .parties = {{.kind = TS_EVENT_LOAD, .place = places[0]},
                    {.kind = TS_EVENT_STORE, .thread = 1, .place = places[1]}},
        .party_count = 2};
    ts_source_lines source = {0};
    ts_buffer edited = {0};
    ts_split_lines(text, &source);
    ts_candidate_fixes fixes = ts_fixes_to_try(&source, "k.cu", &finding);
    for (ts_candidate_fix *fix = fixes.items; !edited.size && fix != fixes.items + fixes.count;
         fix++)
        if (!strcmp(fix->name, name))
            ts_edited_text(&source, &(ts_edits){fix->edits, fix->count}, &edited);
    size_t length = 0;
    for (const char *at = ts_buffer_text(&edited); *at; at++)
        if (!strchr(" \n", *at) || (length && result[length - 1] != ' '))
            result[length++] = (char)(*at == '\n' ? ' ' : *at);
    result[length ? length - 1 : 0] = '\0';
    free(edited.data);
    free(fixes.items);
    ts_source_lines_free(&source);
    return result;
}

static void an_update_becomes_the_atomic_that_does_the_same(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"bins[f(x) + 1]++;", "atomicAdd(&bins[f(x) + 1], 1);"},
        {"if (a[i]) --p->left;", "if (a[i]) atomicSub(&p->left, 1);"},
        {"(*p)++;", "atomicAdd(p, 1);"},
        {"*p |= 1 << i;", "atomicOr(p, 1 << i);"},
        {"*done = *done + 1;", "atomicAdd((unsigned *)done, 1);"},
        {"a[0] = a[0] + f(x, y) - q->z;", "atomicAdd(&a[0], f(x, y) - q->z);"},
        {"a[0] = min(a[0], v);", "atomicMin(&a[0], v);"},
        {"if (best < v) best = v;", "atomicMax(&best, v);"},
        {"out[n++] = v;", "out[atomicAdd(&n, 1)] = v;"},
        {"*p++;", NULL},
        {"s[t] += s[t + 1];", NULL},
        {"a[0] = a[0] + x << 2;", NULL},
        {"a[0] = a[1] + x;", NULL},
        {"a[0] = max(a[0], v) + 1;", NULL},
        {"if (best < w) best = v;", NULL},
    };
    for (size_t i = 0; i < TS_COUNT(cases); i++) {
        char *source =
            ts_format("void k(int *p, volatile unsigned *done) {\n  %s\n}\n", cases[i][0]);
        const char *text =
            fixed(source, (example){TS_FINDING_DATA_RACE, "atomic", "n", {2, 2}}, "an atomic");
        if (cases[i][1])
            assert_contains(text, cases[i][1]);
        else
            assert_string_equal(text, "");
        free(source);
    }
}

static void a_branch_is_parted_only_if_its_condition_stays(void **state)
{
    (void)state;
    const char *name = "the barrier moved out of the branch";
    const example divergence = {TS_FINDING_BARRIER_DIVERGENCE, "", NULL, {4, 8}};
    assert_string_equal(
        fixed("{\n  if (t < n) {\n    a();\n    __syncthreads();\n    b();\n"
              "  } else {\n    c(); // moves\n    __syncthreads();\n    d();\n  }\n}\n",
              divergence, name),
        "{ if (t < n) { a(); } else { c(); } __syncthreads(); if (t < n) { b(); } "
        "else { d(); } }");
    static const char *const refused[][2] = {
        {"t < n", "n -= 2;"}, {"t < n", "++t;"}, {"t < n", "f(&n);"}, {"a[t]", "b();"},
        {"next()", "b();"},   {"*p", "b();"},    {"t++ < n", "b();"}};
    for (size_t i = 0; i < TS_COUNT(refused); i++) {
        char *source = ts_format("{\n  if (%s) {\n    %s\n    __syncthreads();\n    c();\n  }\n}\n",
                                 refused[i][0], refused[i][1]);
        assert_string_equal(fixed(source, divergence, name), "");
        free(source);
    }
}

static void a_read_is_parted_from_its_write(void **state)
{
    (void)state;
    assert_string_equal(fixed("{\n  if (t >= d)\n    s[t] += s[t - d];\n  f();\n}\n",
                              (example){TS_FINDING_DATA_RACE, "", NULL, {3, 3}},
                              "a barrier between the read and the write"),
                        "{ const auto read_3 = (t >= d) ? (s[t - d]) : 0; __syncthreads(); "
                        "if (t >= d) s[t] += read_3; __syncthreads(); f(); }");
}

static void a_pipeline_gets_its_waits_in_order(void **state)
{
    (void)state;
    assert_contains(fixed("{\n  multiply(s);\n  arrive(s);\n  wait_all();\n  f();\n}\n",
                          (example){TS_FINDING_DATA_RACE, "", NULL, {2, 5}},
                          "the arrival moved behind the wait"),
                    "multiply(s); wait_all(); arrive(s); f();");
    assert_contains(fixed("{\n  int s = k % STAGES;\n  wait(s, k & 1);\n  f(s);\n}\n",
                          (example){TS_FINDING_DATA_RACE, "parity", NULL, {3, 4}},
                          "the parity of the stage's use"),
                    "wait(s, (k / STAGES) & 1);");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_update_becomes_the_atomic_that_does_the_same),
        cmocka_unit_test(a_branch_is_parted_only_if_its_condition_stays),
        cmocka_unit_test(a_read_is_parted_from_its_write),
        cmocka_unit_test(a_pipeline_gets_its_waits_in_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
