// `tilestep check`: runs a target through the checker and turns its report into an exit status.
#include <stdlib.h>
#include <string.h>

#include "base/paths.h"
#include "cli/check_output.h"
#include "cli/expectations.h"
#include "cli/outputs.h"
#include "cli/witnesses.h"

enum { EXIT_FINDINGS = 1 };

typedef struct check_settings {
    ts_severity fail_on;
    ts_filter_choice filter;
    suppressions known;
    bool has_report; // by now
} check_settings;

static bool read_suppressions(const cli_arguments *arguments, suppressions *known, ts_error *error)
{
    const char *written = cli_value(arguments, "write-suppressions");
    bool is_read = !written || ts_output_is_possible(written, TS_OUTPUT_EXTENDED, error);
    for (size_t i = 0; is_read && i < arguments->given.count; i++) {
        const cli_given *given = &arguments->given.items[i];
        const char *name = given->option->name ? given->option->name : "";
        if (!strcmp(name, "accept"))
            is_read = suppressions_add_option(known, given->value, error);
        else if (!strcmp(name, "suppressions") && (!written || strcmp(written, given->value) != 0))
            is_read = suppressions_read(known, given->value, error);
    }
    return is_read &&
           (!written || !ts_is_file(written) || suppressions_read(known, written, error));
}

static bool read_filter(const char *name, check_settings *settings, ts_error *error)
{
    static const char *const names[] = {
        [TS_FILTER_NEVER] = "never", [TS_FILTER_LARGE] = "large", [TS_FILTER_ALWAYS] = "always"};
    for (settings->filter = 0; settings->filter < TS_COUNT(names); settings->filter++)
        if (!strcmp(name ? name : "large", names[settings->filter]))
            return true;
    return ts_fail(error, "--filter takes large, always or never, not '%s'", name);
}

static bool read_settings(const cli_arguments *arguments, check_settings *settings, ts_error *error)
{
    if (!read_suppressions(arguments, &settings->known, error) ||
        !check_files_are_possible(arguments, error))
        return false;
    if (cli_value(arguments, "output") && !cli_value(arguments, "witness"))
        return ts_fail(error, "-o saves witnesses, so it needs --witness");
    if (!cli_check_recording_option(arguments, "output", error) ||
        !read_filter(cli_value(arguments, "filter"), settings, error))
        return false;
    const char *name = cli_value(arguments, "fail-on");
    for (ts_severity severity = TS_SEVERITY_NOTE; severity <= TS_SEVERITY_ERROR; severity++) {
        settings->fail_on = settings->known.least_wanted = severity;
        if (!strcmp(name ? name : "warning", ts_severity_name(severity)))
            return true;
    }
    return ts_fail(error, "--fail-on takes note, warning or error, not '%s'", name);
}

// A user who narrows what is traced has asked about that part alone.
static bool is_narrowed(const ts_target *target)
{
    const ts_target_options *options = &target->options;
    return options->blocks.count || options->launches.count || options->skips_others ||
           options->stop_after || (ts_target_is_program(target) && options->launch.kernel);
}

static int exit_status(const check_output *output)
{
    const ts_report *report = output->report;
    for (size_t i = 0; i < report->finding_count; i++)
        if (!report->findings[i].accepted && report->findings[i].severity >= output->fail_on)
            return EXIT_FINDINGS;
    return output->is_enough ? EXIT_SUCCESS : EXIT_TROUBLE;
}

static bool put_out(const cli_arguments *arguments, const check_output *output, ts_error *error)
{
    if (cli_value(arguments, "json"))
        check_print_json(output, stdout);
    else
        check_print_text(output, check_files_take_output(arguments) ? stderr : stdout);
    const char *witnesses = cli_value(arguments, "output");
    const char *known = cli_value(arguments, "write-suppressions");
    return check_write_files(arguments, output, error) &&
           (!known || suppressions_write(output->suppressions, known, error)) &&
           (!witnesses ||
            cli_save_witnesses(output->witnesses, output->report->finding_count, witnesses, error));
}

// Recordings that several processes made, each with a tilestep of its own.
static bool check_more_recordings(const cli_arguments *arguments, const ts_run_spec *first,
                                  ts_process_checks *checks, ts_error *error)
{
    bool checked = true;
    for (size_t i = 1; checked && i < arguments->operands.count; i++) {
        const char *path = arguments->operands.items[i];
        ts_run_spec spec = *first;
        spec.target = ts_target_open(path, &first->target->options, error);
        ts_process_checks_read_from(checks, path);
        checked = spec.target && ts_make_run(&spec, &(ts_run){0}, error);
        ts_target_close(spec.target);
    }
    return checked;
}

static bool names_recordings(const cli_arguments *arguments)
{
    size_t count = 0;
    for (size_t i = 0; i < arguments->operands.count; i++)
        count += ts_has_suffix(arguments->operands.items[i], ".tstep");
    return count > 1 && count == arguments->operands.count;
}

// A command's last run may only say what went wrong with it.
static bool holds_several_processes(ts_recording *recording)
{
    size_t count = ts_recording_run_count(recording);
    return count > 2 || (count == 2 && !ts_has_suffix(ts_recording_run(recording, 1)->info.title,
                                                      TS_PROCESS_TREE));
}

static bool make_runs(const cli_arguments *arguments, const ts_run_spec *spec,
                      ts_process_checks *checks, ts_run *made, ts_error *error)
{
    bool has_more = names_recordings(arguments);
    if (has_more)
        ts_process_checks_read_from(checks, arguments->operands.items[0]);
    if (!ts_make_run(spec, made, error))
        return false;
    if (spec->keeps_recording && (has_more || holds_several_processes(made->recording)))
        return ts_fail(error, "--witness, --expect and --reference take one process's run, and "
                              "here there are several");
    return !has_more || check_more_recordings(arguments, spec, checks, error);
}

static int check_target(const cli_arguments *arguments, check_settings *settings, ts_target *target,
                        ts_error *error)
{
    ts_process_checks *checks = ts_process_checks_open(suppressions_accept, &settings->known);
    ts_sink sink = ts_process_checks_sink(checks);
    ts_run_spec spec = ts_run_spec_of(target, cli_catch_interrupt());
    spec.sink = &sink;
    spec.takes_all_processes = true;
    spec.filter = settings->filter;
    // A witness starts from a recording of the run, which a plain check has no need to keep.
    bool seeks_witnesses = cli_value(arguments, "witness");
    spec.keeps_contents = ts_has_expectations(&target->options.expectations);
    spec.keeps_recording = seeks_witnesses || spec.keeps_contents;
    ts_comparison *comparison = NULL;
    ts_run made;
    int status = EXIT_TROUBLE;
    if (make_runs(arguments, &spec, checks, &made, error) &&
        (!spec.keeps_contents ||
         (comparison = ts_check_results(&spec, (ts_run_ref){made.recording, 0},
                                        ts_latest_checker(checks), error)))) {
        const ts_merged_report *merged = ts_process_checks_report(checks);
        const ts_report *report = &merged->report;
        if (*made.origin.notice)
            cli_say("%s", made.origin.notice);
        ts_witness *witnesses =
            seeks_witnesses ? cli_find_witnesses(made.recording, report, target, false) : NULL;
        check_output output = {.report = report,
                               .is_live = made.origin.is_live,
                               .lists_costs = cli_value(arguments, "costs"),
                               .witnesses = witnesses,
                               .comparison = comparison,
                               .merged = merged,
                               .suppressions = &settings->known,
                               .title = target->title,
                               .fail_on = settings->fail_on,
                               .is_enough =
                                   report->complete || (report->finished && is_narrowed(target))};
        settings->has_report = true;
        if (put_out(arguments, &output, error))
            status = exit_status(&output);
        cli_free_witnesses(witnesses, report->finding_count);
    }
    ts_comparison_free(comparison);
    ts_recording_close(made.recording);
    ts_process_checks_close(checks);
    return status;
}

// Otherwise CI would find no report, or that of an earlier run.
static void report_failure(const cli_arguments *arguments, const ts_error *cause)
{
    ts_error unused = {0};
    check_write_files(arguments,
                      &(check_output){.report = &(ts_report){.shortfall = cause->message},
                                      .title = arguments->operands.items[0]},
                      &unused);
    ts_error_clear(&unused);
}

static int run(const cli_arguments *arguments, ts_error *error)
{
    check_settings settings = {0};
    ts_target_options options = arguments->target;
    options.detail = cli_value(arguments, "witness") ? TS_DETAIL_FULL : TS_DETAIL_CHECK;
    options.command = "check";
    options.shows_progress = cli_value(arguments, "echo");
    if (names_recordings(arguments))
        options.more_sources.count = 0;
    int status = EXIT_TROUBLE;
    if (read_settings(arguments, &settings, error)) {
        ts_target *target = ts_target_open(arguments->operands.items[0], &options, error);
        if (target)
            status = check_target(arguments, &settings, target, error);
        if (error->message && !settings.has_report)
            report_failure(arguments, error);
        ts_target_close(target);
    }
    suppressions_free(&settings.known);
    return status;
}

static const cli_option options[] = {
    {"json", 0, NULL, "print one JSON object"},
    {"filter", 0, "WHEN",
     "check on the GPU itself, or on all cores: large (default), always, never"},
    {"fail-on", 0, "SEVERITY",
     "the least that gives exit status 1: note, warning (default), error"},
    {"accept", 0, "KIND[:FILE:LINE]", "accept a known finding; may be repeated"},
    {"suppressions", 0, "FILE", "accept the findings that it lists; may be repeated"},
    {"write-suppressions", 0, "FILE", "add an entry to it for each finding that fails the check"},
    {"sarif", 0, "FILE", "also write the report as SARIF; - for standard output"},
    {"junit", 0, "FILE", "also write it as JUnit XML"},
    {"echo", 0, NULL, "show a whole program's output, on standard error"},
    {"costs", 0, NULL, "also list each line's bank conflicts, sectors and active lanes"},
    {"witness", 0, NULL, "for each race, look for an order that changes the result"},
    {"output", 'o', "FILE", "save the witnesses as a recording"},
    CLI_EXPECT_OPTIONS,
    {0},
};

const cli_command check_command = {
    .name = "check",
    .operands = "TARGET",
    .summary = "report races, barrier faults, bad accesses and costly lines",
    .details = "The exit status is 0 for no findings or only notes, 1 for warnings or errors, and "
               "2 if it\ncould not check. A comment `// tilestep: accept KIND` on a finding's line "
               "accepts it too.",
    .options = options,
    .runs_target = true,
    .min_operands = 1,
    .max_operands = 1,
    .run = run,
};
