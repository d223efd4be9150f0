// Every variant of every lesson gets the findings that its file states: from its GPU recording,
// and on the simulator in several orders.
#include <stdlib.h>

#include "check/check.h"
#include "recordings.h"

enum { SEEDS = 3 };

#define BIT(kind) (1U << (kind))
#define COST_NOTES (BIT(TS_FINDING_BANK_CONFLICT) | BIT(TS_FINDING_UNCOALESCED))

static uint32_t kinds_named(ts_texts names)
{
    uint32_t kinds = 0;
    for (size_t i = 0; i < names.count; i++) {
        ts_finding_kind kind = ts_finding_kind_named(names.items[i]);
        assert_int_not_equal(kind, TS_FINDING_KIND_COUNT);
        kinds |= BIT(kind);
    }
    return kinds;
}

static unsigned surprises(const char *recording, const ts_variant *variant,
                          ts_target_options options)
{
    ts_error error = {0};
    ts_target *target = ts_target_open(recording, &options, &error);
    assert_succeeded(target, &error);
    ts_checker *checker = ts_checker_open();
    ts_sink sink = ts_checker_sink(checker);
    run_into(target, &sink);
    const ts_report *report = ts_checker_report(checker);
    assert_true(report->complete);
    assert_int_equal(report->run.backend, options.on ? TS_BACKEND_SIM : TS_BACKEND_GPU);

    uint32_t found = 0, required = kinds_named(variant->required_findings);
    for (size_t i = 0; i < report->finding_count; i++)
        found |= BIT(report->findings[i].kind);
    uint32_t missed = required & ~found & ~(options.has_seed ? COST_NOTES : 0);
    uint32_t wrong = missed | (found & ~required & ~kinds_named(variant->possible_findings));
    TS_EACH_LANE (kind, wrong)
        print_message("%s (%s %d): %s %s\n", recording, report->run.order, (int)report->run.seed,
                      missed & BIT(kind) ? "no" : "unexpected", ts_finding_kind_name(kind));
    ts_checker_close(checker);
    ts_target_close(target);
    return wrong != 0;
}

static unsigned surprises_in_any_run(const ts_scenario *scenario, const ts_variant *variant)
{
    char *recording = ts_scenario_recording_path(scenario, variant);
    unsigned count = surprises(recording, variant, (ts_target_options){0});
    ts_target_options simulated = {.on = TS_ON_SIM, .detail = TS_DETAIL_CHECK};
    count += surprises(recording, variant, simulated);
    simulated.order = "reversed";
    count += surprises(recording, variant, simulated);
    simulated.order = NULL;
    simulated.has_seed = true;
    for (simulated.seed = 1; simulated.seed <= SEEDS; simulated.seed++)
        count += surprises(recording, variant, simulated);
    free(recording);
    return count;
}

static void every_variant_gets_what_it_states(void **state)
{
    (void)state;
    ts_error error = {0};
    ts_gallery gallery;
    assert_succeeded(ts_gallery_read(&gallery, "scenarios", &error), &error);
    assert_true(gallery.count > 0);
    unsigned count = 0;
    for (size_t i = 0; i < gallery.count; i++) {
        const ts_scenario *scenario = gallery.items[i].scenario;
        assert_non_null(scenario);
        for (uint32_t k = 0; k < scenario->variant_count; k++)
            count += surprises_in_any_run(scenario, &scenario->variants[k]);
    }
    ts_gallery_free(&gallery);
    assert_int_equal(count, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_variant_gets_what_it_states)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
