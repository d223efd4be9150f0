// `tilestep force`: makes the GPU keep to a simulated run's order, and says what came of it.
#include "schedule/force.h"

#include <stdlib.h>

#include "base/json.h"
#include "cli/outputs.h"
#include "cli/witnesses.h"

enum { EXIT_NOT_AS_PREDICTED = 1, MAX_RUNS = 1000000 };

static void print_report(const ts_force_report *report, const ts_buffer *witness, bool as_json)
{
    ts_buffer text = {0};
    if (as_json) {
        ts_json_open(&text, NULL, '{');
        ts_json_number(&text, "runs", report->runs);
        ts_json_number(&text, "followed", report->followed);
        ts_json_number(&text, "predicted", report->predicted);
        ts_json_bool(&text, "stressed", report->is_stressed);
        ts_json_number(&text, "unusual", report->unusual);
        ts_json_sized_text(&text, "trouble", report->trouble.data, report->trouble.size);
        ts_json_sized_text(&text, "witness", witness->data, witness->size);
        ts_json_sized_text(&text, "output", report->output.data, report->output.size);
        ts_json_sized_text(&text, "usual_output", report->usual_output.data,
                           report->usual_output.size);
        ts_json_close(&text, '}');
        puts(text.data);
    } else {
        if (witness->size)
            ts_buffer_printf(&text, "On the simulator. %s\n", witness->data);
        if (report->runs)
            ts_force_describe(report, &text);
        cli_put_text(ts_buffer_text(&text), stdout);
    }
    free(text.data);
}

// The first witness that any race of the run has. Without one, its description says why.
static ts_witness first_witness(ts_recording *recording, ts_target *target)
{
    ts_checker *checker = ts_checker_open();
    ts_sink sink = ts_checker_sink(checker);
    ts_recording_play(recording, 0, &sink);
    const ts_report *report = ts_checker_report(checker);
    ts_witness *witnesses = cli_find_witnesses(recording, report, target, true), last = {0};
    for (size_t i = report->finding_count; i-- && !last.description.size;) {
        last = witnesses[i];
        witnesses[i] = (ts_witness){0};
    }
    if (!last.description.size)
        ts_buffer_printf(&last.description, "No witness: the run has no race.\n");
    cli_free_witnesses(witnesses, report->finding_count);
    ts_checker_close(checker);
    return last;
}

static int force(const cli_arguments *arguments, ts_target *target, ts_recording *recording,
                 uint64_t runs, ts_error *error)
{
    ts_witness witness = {0};
    if (cli_value(arguments, "witness")) {
        witness = first_witness(recording, target);
        recording = witness.recording;
    }
    ts_force_report report = {0};
    int status = EXIT_TROUBLE;
    if (!recording ||
        ts_force((ts_run_ref){recording, 0}, target, runs, cli_catch_interrupt(), &report, error)) {
        print_report(&report, &witness.description, cli_value(arguments, "json"));
        const char *path = cli_value(arguments, "output");
        bool has_shown_it =
            report.is_stressed ? report.predicted : report.predicted == TS_MAX(runs, 1U);
        if (path && report.is_stressed)
            cli_say("nothing traced those runs, so %s was not written", path);
        if (!path || !report.recording || cli_save_recordings(&report.recording, 1, path, error))
            status = has_shown_it ? EXIT_SUCCESS : EXIT_NOT_AS_PREDICTED;
    }
    ts_force_report_free(&report);
    ts_witness_free(&witness);
    return status;
}

static ts_recording *predict(const cli_arguments *arguments, ts_target *target, ts_error *error)
{
    const char *path = cli_value(arguments, "schedule");
    if (!path) {
        ts_run_spec spec = ts_run_spec_of(target, cli_catch_interrupt());
        spec.keeps_recording = spec.is_forceable = true;
        ts_run made;
        return ts_make_run(&spec, &made, error) ? made.recording : NULL;
    }
    if (ts_target_is_program(target))
        return ts_recording_open(path, error);
    ts_error_set(error, "--schedule is for whole programs; 'tilestep force %s' needs no more",
                 path);
    return NULL;
}

static int run(const cli_arguments *arguments, ts_error *error)
{
    const char *name = arguments->operands.items[0];
    uint64_t runs = 0;
    if (!cli_number(arguments, "runs", 1, MAX_RUNS, &runs, error) ||
        !cli_check_recording_option(arguments, "output", error))
        return EXIT_TROUBLE;
    ts_target_options options = arguments->target;
    options.command = "force";
    ts_target *given = ts_target_open(name, &options, error);
    if (!given)
        return EXIT_TROUBLE;
    if (!ts_target_is_recording(given))
        ts_settle_arch(&options); // for the GPU, though it is simulated first
    // The order comes from the simulator, unless a recording already has one.
    options.on = ts_target_is_recording(given) ? TS_ON_ANY : TS_ON_SIM;
    ts_target *target = ts_target_with(given, &options, error);
    ts_recording *recording = target ? predict(arguments, target, error) : NULL;
    int status = recording ? force(arguments, target, recording, runs, error) : EXIT_TROUBLE;
    ts_recording_close(recording);
    ts_target_close(target);
    ts_target_close(given);
    return status;
}

static const cli_option options[] = {
    {"witness", 0, NULL, "force an order in which a race changes the result"},
    {"schedule", 0, "FILE", "for a whole program: a recording of it, whose order to force"},
    {"runs", 0, "N", "how many times (default: 1, or 200 under stress)"},
    {"json", 0, NULL, "print one JSON object"},
    {"output", 'o', "FILE", "save the GPU's first run"},
    {0},
};

const cli_command force_command = {
    .name = "force",
    .operands = "TARGET",
    .summary = "make the GPU follow a simulated order of accesses",
    .details =
        "The order is a recording's own, or the simulator's for --seed or --order. The exit\n"
        "status is 0 if the GPU followed it and gave the predicted values each time, 1 if\n"
        "not, and 2 if it could not try.",
    .options = options,
    .runs_target = true,
    .min_operands = 1,
    .max_operands = 1,
    .run = run,
};
