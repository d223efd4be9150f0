// `tilestep check`: runs a target through the checker and turns its report into an exit status.
#include <stdlib.h>
#include <string.h>

#include "cli/check_output.h"
#include "cli/expectations.h"
#include "cli/outputs.h"
#include "cli/witnesses.h"

enum { EXIT_FINDINGS = 1 };

// KIND or KIND:FILE:LINE, as given to --accept.
typedef struct acceptance {
    ts_finding_kind kind;
    const char *file; // NULL for any place
    uint32_t line;
} acceptance;

typedef struct check_settings {
    ts_severity fail_on;
    TS_VECTOR(acceptance) accepted;
    ts_arena arena;
} check_settings;

static bool unknown_kind(const char *name, ts_error *error)
{
    ts_error_set(error, "--accept: no finding is of kind '%s'. The kinds are:", name);
    for (ts_finding_kind kind = 0; kind < TS_FINDING_KIND_COUNT; kind++)
        ts_error_set(error, "%s %s", error->message, ts_finding_kind_name(kind));
    return false;
}

static bool read_acceptance(const char *given, check_settings *settings, ts_error *error)
{
    char *kind = ts_arena_copy(&settings->arena, given, strlen(given));
    char *file = strchr(kind, ':'), *line = strrchr(kind, ':');
    acceptance accepted = {0};
    if (file) {
        char *end;
        unsigned long number = strtoul(line + 1, &end, 10);
        if (file == line || *end || !number || number > UINT32_MAX)
            return ts_fail(error, "--accept takes KIND or KIND:FILE:LINE, not '%s'", given);
        *file = *line = '\0';
        accepted = (acceptance){.file = file + 1, .line = (uint32_t)number};
    }
    accepted.kind = ts_finding_kind_named(kind);
    if (accepted.kind == TS_FINDING_KIND_COUNT)
        return unknown_kind(kind, error);
    TS_PUSH(settings->accepted, accepted);
    return true;
}

static bool read_settings(const cli_arguments *arguments, check_settings *settings, ts_error *error)
{
    for (size_t i = 0; i < arguments->given.count; i++) {
        const cli_given *given = &arguments->given.items[i];
        if (given->option->name && !strcmp(given->option->name, "accept") &&
            !read_acceptance(given->value, settings, error))
            return false;
    }
    if (cli_value(arguments, "output") && !cli_value(arguments, "witness"))
        return ts_fail(error, "-o saves witnesses, so it needs --witness");
    if (!cli_check_recording_option(arguments, "output", error))
        return false;
    const char *name = cli_value(arguments, "fail-on");
    for (ts_severity severity = TS_SEVERITY_NOTE; severity <= TS_SEVERITY_ERROR; severity++) {
        settings->fail_on = severity;
        if (!strcmp(name ? name : "warning", ts_severity_name(severity)))
            return true;
    }
    return ts_fail(error, "--fail-on takes note, warning or error, not '%s'", name);
}

// Either path may leave out leading folders.
static bool is_same_file(const char *a, const char *b)
{
    if (strlen(a) < strlen(b))
        return is_same_file(b, a);
    const char *tail = a + strlen(a) - strlen(b);
    return !strcmp(tail, b) && (tail == a || tail[-1] == '/');
}

static bool accepts(const acceptance *accepted, const ts_finding *finding)
{
    bool is_there = !accepted->file;
    for (uint32_t i = 0; !is_there && i < finding->location_count; i++)
        is_there = finding->locations[i].line == accepted->line &&
                   is_same_file(finding->locations[i].file, accepted->file);
    return is_there && accepted->kind == finding->kind;
}

static bool is_accepted(void *context, const ts_finding *finding)
{
    const check_settings *settings = context;
    for (size_t i = 0; i < settings->accepted.count; i++)
        if (accepts(&settings->accepted.items[i], finding))
            return true;
    return false;
}

// A user who narrows what is traced has asked about that part alone.
static int exit_status(const ts_report *report, ts_severity fail_on, bool is_narrowed)
{
    for (size_t i = 0; i < report->finding_count; i++)
        if (!report->findings[i].accepted && report->findings[i].severity >= fail_on)
            return EXIT_FINDINGS;
    return report->complete || (report->finished && is_narrowed) ? EXIT_SUCCESS : EXIT_TROUBLE;
}

static int check_target(const cli_arguments *arguments, const check_settings *settings,
                        ts_target *target, ts_error *error)
{
    ts_checker *checker = ts_checker_open();
    ts_sink sink = ts_checker_sink(checker);
    ts_run_spec spec = ts_run_spec_of(target, cli_catch_interrupt());
    spec.sink = &sink;
    // A witness starts from a recording of the run, which a plain check has no need to keep.
    bool seeks_witnesses = cli_value(arguments, "witness");
    spec.keeps_contents = ts_has_expectations(&target->options.expectations);
    spec.keeps_recording = seeks_witnesses || spec.keeps_contents;
    ts_comparison *comparison = NULL;
    ts_run made;
    int status = EXIT_TROUBLE;
    if (ts_make_run(&spec, &made, error) &&
        (!spec.keeps_contents ||
         (comparison = ts_check_results(&spec, (ts_run_ref){made.recording, 0}, checker, error)))) {
        ts_checker_accept(checker, is_accepted, (void *)settings);
        const ts_report *report = ts_checker_report(checker);
        if (*made.origin.notice)
            cli_say("%s", made.origin.notice);
        ts_witness *witnesses =
            seeks_witnesses ? cli_find_witnesses(made.recording, report, target, false) : NULL;
        check_output output = {report, made.origin.is_live, cli_value(arguments, "costs") != NULL,
                               witnesses, comparison};
        if (cli_value(arguments, "json"))
            check_print_json(&output, stdout);
        else
            check_print_text(&output, stdout);
        const ts_target_options *options = &target->options;
        const char *path = cli_value(arguments, "output");
        if (!path || cli_save_witnesses(witnesses, report->finding_count, path, error))
            status = exit_status(report, settings->fail_on,
                                 options->blocks.count || options->launches.count ||
                                     options->skips_others ||
                                     (ts_target_is_program(target) && options->launch.kernel));
        cli_free_witnesses(witnesses, report->finding_count);
    }
    ts_comparison_free(comparison);
    ts_recording_close(made.recording);
    ts_checker_close(checker);
    return status;
}

static int run(const cli_arguments *arguments, ts_error *error)
{
    check_settings settings = {0};
    ts_target_options options = arguments->target;
    options.detail = cli_value(arguments, "witness") ? TS_DETAIL_FULL : TS_DETAIL_CHECK;
    options.command = "check";
    ts_target *target = read_settings(arguments, &settings, error)
                            ? ts_target_open(arguments->operands.items[0], &options, error)
                            : NULL;
    int status = EXIT_TROUBLE;
    if (target) {
        status = check_target(arguments, &settings, target, error);
        ts_target_close(target);
    }
    free(settings.accepted.items);
    ts_arena_free(&settings.arena);
    return status;
}

static const cli_option options[] = {
    {"json", 0, NULL, "print one JSON object"},
    {"fail-on", 0, "SEVERITY",
     "the least that gives exit status 1: note, warning (default), error"},
    {"accept", 0, "KIND[:FILE:LINE]", "accept a known finding; may be repeated"},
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
