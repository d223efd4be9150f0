// From a race to an order that shows it, and from an order to the real GPU.
#include "schedule/witness.h"

#include <stdlib.h>

#include "explorer/features/findings.h"
#include "explorer/features/schedules.h"
#include "schedule/force.h"

// The one on screen, or else the most severe.
static const ts_finding *chosen_race(explorer *app)
{
    const ts_finding *shown = shown_finding(app);
    const ts_report *report = run_report(app);
    if (shown && ts_finding_is_race(shown))
        return shown;
    for (size_t i = 0; report && i < report->finding_count; i++)
        if (ts_finding_is_race(&report->findings[i]))
            return &report->findings[i];
    return NULL;
}

static bool seek_witness(explorer *app, ts_writer *output, const volatile sig_atomic_t *cancel,
                         ts_error *error)
{
    ts_witness witness;
    bool searched = ts_witness_find(run_reference(app->run), run_report(app), chosen_race(app),
                                    origin_target(app), cancel, &witness, error);
    if (searched)
        hand_back_run(output, witness.recording, (ts_moment){witness.launch, witness.step},
                      witness.description.data);
    ts_witness_free(&witness);
    return searched;
}

static bool force_order(explorer *app, ts_writer *output, const volatile sig_atomic_t *cancel,
                        ts_error *error)
{
    ts_force_report report;
    bool ran = ts_force(run_reference(app->run), origin_target(app), 0, cancel, &report, error);
    if (ran) {
        ts_buffer words = {0};
        ts_force_describe(&report, &words);
        hand_back_run(output, report.recording, (ts_moment){app->view.launch, TS_NO_STEP},
                      words.data);
        free(words.data);
    }
    ts_force_report_free(&report);
    return ran;
}

static void witness(explorer *app, const request *asked)
{
    static const background_task search = {"Looking for a witness", seek_witness, show_handed_run};
    (void)asked;
    await_report(app);
    if (chosen_race(app))
        start_background_task(app, &search);
    else
        explorer_say(app, ROLE_TEXT, "This run has no race, so there is nothing to flip.");
}

static void force(explorer *app, const request *asked)
{
    static const background_task forcing = {"Forcing this order on the GPU", force_order,
                                            show_handed_run};
    (void)asked;
    start_background_task(app, &forcing);
}

static bool shows_race(explorer *app)
{
    const ts_finding *shown = can_start_background_task(app) ? shown_finding(app) : NULL;
    return shown && ts_finding_is_race(shown);
}

static bool shows_chosen_order(explorer *app)
{
    return can_start_background_task(app) &&
           (run_has_order(app->run, TS_ORDER_WITNESS) || run_has_order(app->run, TS_ORDER_DRIVEN));
}

static style header(explorer *app, ts_buffer *text)
{
    if (run_has_order(app->run, TS_ORDER_FORCED) || run_has_order(app->run, TS_ORDER_HELD))
        ts_buffer_printf(text, "%s", run_record(app->run)->info.order);
    return ROLE_BAR | STYLE_BOLD;
}

static const action actions[] = {
    {"witness", "W", NULL, witness, .hint = "W witness", .rank = 24, .when = shows_race,
     .anywhere = true},
    {"witness", "W", "find an order in which the race changes the result", witness,
     .when = can_start_background_task},
    {"force", "F", NULL, force, .hint = "F force on GPU", .rank = 24, .when = shows_chosen_order},
    {"force", "F", "make the GPU follow this run's order", force,
     .when = can_start_background_task},
};

const feature witness_feature = {"Schedules", FEATURE_ACTIONS(actions), .header = header};
