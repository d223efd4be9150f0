// `tilestep fix`: prints a patch that a check of a copy has borne out.
#include "schedule/fix/fix.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/json.h"
#include "cli/outputs.h"

enum { EXIT_FINDINGS_REMAIN = 1 };

static void print_json(const ts_fix *fix)
{
    ts_buffer json = {0};
    ts_json_open(&json, NULL, '{');
    ts_json_open(&json, "findings", '[');
    for (size_t i = 0; i < fix->attempts.count; i++) {
        const ts_fix_attempt *attempt = &fix->attempts.items[i];
        ts_json_open(&json, NULL, '{');
        ts_json_text(&json, "kind", ts_finding_kind_name(attempt->finding->kind));
        ts_json_text(&json, "file", attempt->finding->locations->file);
        ts_json_number(&json, "line", attempt->finding->locations->line);
        ts_json_number(&json, "tried", attempt->tried);
        ts_json_bool(&json, "fixed", attempt->remedy);
        ts_json_text(&json, "remedy", attempt->remedy ? attempt->remedy : "");
        ts_json_close(&json, '}');
    }
    ts_json_close(&json, ']');
    ts_json_text(&json, "patch", ts_buffer_text(&fix->patch));
    ts_json_close(&json, '}');
    puts(json.data);
    free(json.data);
}

// A patch has to keep the file's own bytes, so only a terminal gets it with control codes defused.
static void print_text(const ts_fix *fix)
{
    for (size_t i = 0; i < fix->attempts.count; i++) {
        const ts_fix_attempt *attempt = &fix->attempts.items[i];
        const ts_place *place = attempt->finding->locations;
        const char *kind = ts_finding_kind_name(attempt->finding->kind);
        if (attempt->remedy)
            cli_say("%s:%u: %s is gone with %s", place->file, place->line, kind, attempt->remedy);
        else
            cli_say("%s:%u: %s remains (%u changes tried)", place->file, place->line, kind,
                    attempt->tried);
    }
    if (!fix->attempts.count)
        cli_say("there is nothing to fix");
    if (isatty(STDOUT_FILENO))
        cli_put_text(ts_buffer_text(&fix->patch), stdout);
    else
        fputs(ts_buffer_text(&fix->patch), stdout);
}

static int run(const cli_arguments *arguments, ts_error *error)
{
    ts_target_options options = arguments->target;
    options.detail = TS_DETAIL_CHECK;
    options.command = "fix";
    options.on = TS_ON_SIM;
    ts_target *target = ts_target_open(arguments->operands.items[0], &options, error);
    ts_fix fix = {0};
    int status = EXIT_TROUBLE;
    if (target && ts_find_fix(target, cli_catch_interrupt(), &fix, error)) {
        (cli_value(arguments, "json") ? print_json : print_text)(&fix);
        status = EXIT_SUCCESS;
        for (size_t i = 0; i < fix.attempts.count; i++)
            status = fix.attempts.items[i].remedy ? status : EXIT_FINDINGS_REMAIN;
    }
    ts_fix_free(&fix);
    ts_target_close(target);
    return status;
}

static const cli_option options[] = {
    {"json", 0, NULL, "print one JSON object"},
    {0},
};

const cli_command fix_command = {
    .name = "fix",
    .operands = "TARGET",
    .summary = "try fixes for a .cu file's races on a copy, and print a patch",
    .details = "The file is never changed: `tilestep fix k.cu | patch -p0` applies the patch. The "
               "exit\nstatus is 0 if no warning or error remains with it, 1 if one does, and 2 if "
               "it could not try.",
    .options = options,
    .runs_target = true,
    .min_operands = 1,
    .max_operands = 1,
    .run = run,
};
