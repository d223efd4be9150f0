// Bank conflicts and sectors are those that Nsight Compute counted on a GPU.
#include <stdio.h>
#include <stdlib.h>

#include "check/check.h"
#include "testing.h"

enum { PASSES, CONFLICTS, SECTORS, COUNTERS, LINE_BYTES = 512, BASE_ADDRESS = 0x10000 };

static ts_cost cost_of(ts_space space, ts_event_kind kind, uint32_t width, uint32_t mask,
                       const int64_t *offsets)
{
    ts_module module = {.sites = &(ts_site){.kind = kind, .width = width}, .site_count = 1};
    ts_region region = {.space = space, .address = BASE_ADDRESS};
    ts_launch launch = {.module = &module, .regions = &region, .region_count = 1};
    return ts_event_cost(&launch, &(ts_event){.kind = kind, .mask = mask, .offsets.list = offsets});
}

static unsigned disagreements(const char *line)
{
    char *at;
    uint32_t width = (uint32_t)strtol(line, &at, 10), mask = 0;
    int64_t offsets[TS_WARP_SIZE];
    for (uint32_t lane = 0; lane < TS_WARP_SIZE; lane++) {
        offsets[lane] = strtol(at, &at, 10) * width;
        mask |= (uint32_t)(offsets[lane] >= 0) << lane;
    }
    unsigned wrong = 0;
    for (int counter = 0; counter < COUNTERS; counter++)
        for (ts_event_kind kind = TS_EVENT_LOAD; kind <= TS_EVENT_STORE; kind++) {
            ts_space space = counter == SECTORS ? TS_SPACE_GLOBAL : TS_SPACE_SHARED;
            ts_cost cost = cost_of(space, kind, width, mask, offsets);
            uint64_t counted = (uint64_t[]){cost.passes, cost.conflicts, cost.sectors}[counter];
            if (counted == strtoull(at, &at, 10))
                continue;
            printf("counter %d of a %s is %d: %s", counter, ts_event_kind_name(kind), (int)counted,
                   line);
            wrong++;
        }
    return wrong;
}

static void counts_equal_the_measured_ones(void **state)
{
    (void)state;
    FILE *file = fopen("tests/check/measured_costs.txt", "r");
    assert_non_null(file);
    unsigned cases = 0, wrong = 0;
    for (char line[LINE_BYTES]; fgets(line, sizeof line, file);)
        if (*line != '#') {
            wrong += disagreements(line);
            cases++;
        }
    fclose(file);
    assert_true(cases >= 200);
    assert_int_equal(wrong, 0);
}

static void lanes_that_share_an_atomics_address_are_contended(void **state)
{
    (void)state;
    int64_t offsets[TS_WARP_SIZE] = {0, 4, 8};
    ts_cost cost = cost_of(TS_SPACE_GLOBAL, TS_EVENT_ATOMIC, 4, 0xff, offsets);
    assert_int_equal(cost.atomic_lanes, 8);
    assert_int_equal(cost.contended_lanes, 5);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(counts_equal_the_measured_ones),
        cmocka_unit_test(lanes_that_share_an_atomics_address_are_contended),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
