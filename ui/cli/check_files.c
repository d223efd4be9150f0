// The files that `tilestep check` writes for CI.
#include <stdlib.h>
#include <string.h>

#include "cli/check_output.h"
#include "cli/outputs.h"
#include "run/descendants.h"

static const struct format {
    const char *option;
    ts_output_kind kind;
    void (*add)(const check_output *output, ts_buffer *text);
} formats[] = {{"sarif", TS_OUTPUT_SARIF, check_add_sarif},
               {"junit", TS_OUTPUT_JUNIT, check_add_junit}};

static bool goes_to_output(const cli_arguments *arguments, const struct format *format)
{
    const char *name = cli_value(arguments, format->option);
    return name && !strcmp(name, "-");
}

bool check_files_take_output(const cli_arguments *arguments)
{
    return goes_to_output(arguments, &formats[0]) || goes_to_output(arguments, &formats[1]);
}

bool check_files_are_possible(const cli_arguments *arguments, ts_error *error)
{
    const char *sarif = cli_value(arguments, "sarif"), *junit = cli_value(arguments, "junit");
    if (sarif && junit && !strcmp(sarif, junit))
        return ts_fail(error, "--sarif and --junit cannot both go to %s", sarif);
    if (check_files_take_output(arguments) && cli_value(arguments, "json"))
        return ts_fail(error, "--json takes standard output, so give the other report a file");
    bool possible = true;
    for (const struct format *each = formats; possible && each < formats + TS_COUNT(formats);
         each++) {
        const char *pattern = cli_value(arguments, each->option);
        char *name = pattern ? ts_expand_process_name(pattern, error) : NULL;
        possible = !pattern || (name && cli_check_output(arguments, name, each->kind, error));
        free(name);
    }
    return possible;
}

bool check_write_files(const cli_arguments *arguments, const check_output *output, ts_error *error)
{
    bool written = true;
    for (const struct format *each = formats; written && each < formats + TS_COUNT(formats);
         each++) {
        const char *pattern = cli_value(arguments, each->option);
        if (!pattern)
            continue;
        ts_buffer text = {0};
        each->add(output, &text);
        char *name = ts_expand_process_name(pattern, error);
        if (goes_to_output(arguments, each))
            fputs(text.data, stdout);
        else
            written = name && ts_write_output(name, each->kind, text.data, text.size, error);
        free(name);
        free(text.data);
    }
    return written;
}
