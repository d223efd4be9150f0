// `tilestep explore`: the distinct outcomes of a target over many schedules.
#include "schedule/explore.h"

#include <inttypes.h>
#include <stdlib.h>

#include "cli/outputs.h"
#include "trace/scratch.h"

enum { LISTED_OUTCOMES = 20, BAR_COLUMNS = 12, MAX_JOBS = 1024 };

static void add_bar(ts_buffer *text, uint64_t count, uint64_t runs)
{
    ts_buffer_printf(text, " %7" PRIu64 " ", count);
    for (uint64_t column = 0; column < BAR_COLUMNS; column++)
        ts_buffer_printf(text, column * runs < count * BAR_COLUMNS ? "#" : " ");
}

static void add_row(ts_buffer *text, const ts_exploration *found, size_t index)
{
    const ts_outcome_group *outcome = &found->outcomes.items[index];
    ts_buffer_printf(text, "%3zu", index + 1);
    if (found->device)
        add_bar(text, outcome->gpu_count, found->gpu_runs);
    add_bar(text, outcome->count, found->runs);
    if (outcome->has_seed)
        ts_buffer_printf(text, " %6" PRIu64 "  ", outcome->seed);
    else
        ts_buffer_printf(text, " %6s  ", "-");
    ts_outcome_describe(found, index, text);
    if (outcome->print_orders > 1)
        ts_buffer_printf(text, " (in %" PRIu64 " printf orders)", outcome->print_orders);
    ts_buffer_printf(text, "\n");
}

static void add_table(ts_buffer *text, const ts_exploration *found)
{
    ts_exploration_describe(found, text);
    ts_buffer_printf(text, "\n  #");
    if (found->device)
        ts_buffer_printf(text, " %7s %*s", "GPU", BAR_COLUMNS, "");
    ts_buffer_printf(text, " %7s %*s %6s  what differs\n", found->device ? "sim" : "runs",
                     BAR_COLUMNS, "", "seed");
    for (size_t i = 0; i < TS_MIN(found->outcomes.count, LISTED_OUTCOMES); i++)
        add_row(text, found, i);
    if (found->outcomes.count > LISTED_OUTCOMES)
        ts_buffer_printf(text, "and %zu more, which --json lists\n",
                         found->outcomes.count - LISTED_OUTCOMES);
}

// An outcome that only the GPU gave has no run to save.
static bool save(ts_target *target, const ts_exploration *found, const char *path, ts_error *error)
{
    ts_scratch scratch;
    if (!ts_scratch_begin(&scratch, error))
        return false;
    bool saved = true;
    for (size_t i = 0; saved && i < TS_MIN(found->outcomes.count, LISTED_OUTCOMES); i++)
        if (found->outcomes.items[i].count)
            saved = ts_outcome_run(target, &found->outcomes.items[i], &scratch.sink,
                                   cli_catch_interrupt(), error) &&
                    ts_scratch_latest(&scratch, &(ts_run_ref){0}, error);
    ts_scratch_end(&scratch);
    saved = saved && cli_save_recordings(&scratch.recording, 1, path, error);
    ts_recording_close(scratch.recording);
    return saved;
}

static bool explore(const cli_arguments *arguments, ts_target *target,
                    const ts_explore_options *options, ts_error *error)
{
    ts_exploration found;
    bool explored = ts_explore(target, options, &found, error);
    if (explored) {
        ts_buffer text = {0};
        if (cli_value(arguments, "json")) {
            ts_exploration_json(&found, &text);
            puts(text.data);
        } else {
            add_table(&text, &found);
            cli_put_text(text.data, stdout);
        }
        free(text.data);
    }
    const char *path = cli_value(arguments, "output");
    explored = explored && (!path || save(target, &found, path, error));
    ts_exploration_free(&found);
    return explored;
}

static int run(const cli_arguments *arguments, ts_error *error)
{
    ts_target_options given = arguments->target;
    ts_explore_options options = {.first_seed = given.has_seed ? given.seed : 1,
                                  .on_gpu = given.on == TS_ON_GPU};
    uint64_t jobs = 0;
    if (!cli_number(arguments, "runs", 1, TS_MAX_EXPLORED_RUNS, &options.runs, error) ||
        !cli_number(arguments, "jobs", 1, MAX_JOBS, &jobs, error) ||
        !cli_check_recording_option(arguments, "output", error))
        return EXIT_TROUBLE;
    options.threads = (uint32_t)jobs;
    given.command = "explore";
    ts_target *target = ts_target_open(arguments->operands.items[0], &given, error);
    options.cancel = cli_catch_interrupt();
    bool explored = target && explore(arguments, target, &options, error);
    ts_target_close(target);
    return explored ? EXIT_SUCCESS : EXIT_TROUBLE;
}

static const cli_option options[] = {
    {"json", 0, NULL, "print one JSON object"},
    {"runs", 0, "N", "seeded runs to make (default: 1000, or as many as fit in 10 s)"},
    {"jobs", 'j', "N", "threads to use (default: one per core)"},
    {"output", 'o', "FILE", "save a simulated run for each outcome in the table"},
    {0},
};

const cli_command explore_command = {
    .name = "explore",
    .operands = "TARGET",
    .summary = "the distinct outcomes over many schedules",
    .details = "An outcome is the final buffers and the printed lines, in whatever order those\n"
               "came. 'tilestep TARGET --seed N' opens one. With --on gpu, real runs with no\n"
               "probes are counted beside the simulated ones.",
    .options = options,
    .runs_target = true,
    .min_operands = 1,
    .max_operands = 1,
    .run = run,
};
