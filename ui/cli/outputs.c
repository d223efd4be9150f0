#include "cli/outputs.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_same_file(const struct stat *output, const char *input)
{
    struct stat status;
    return !(strcmp(input, "-") ? stat(input, &status) : fstat(STDIN_FILENO, &status)) &&
           status.st_dev == output->st_dev && status.st_ino == output->st_ino;
}

static bool is_named_by(const struct stat *output, const cli_given *given)
{
    const char *name = given->option->name, *file = strstr(given->value, "=@");
    if (name && (!strcmp(name, "output") || !strcmp(name, "record")))
        return false;
    bool takes_file = name && (!strcmp(name, "suppressions") || !strcmp(name, "schedule") ||
                               !strcmp(name, "reference"));
    return (takes_file && is_same_file(output, given->value)) ||
           (file && is_same_file(output, file + strlen("=@")));
}

// Most inputs are spared for their kind. These may be of the output's own, or empty.
static bool is_input(const cli_arguments *arguments, const char *path)
{
    struct stat output;
    if (stat(path, &output) || !S_ISREG(output.st_mode))
        return false;
    bool found = is_same_file(&output, "-");
    const ts_texts lists[] = {arguments->operands, arguments->target.program_arguments};
    for (size_t list = 0; list < TS_COUNT(lists); list++)
        for (size_t i = 0; i < lists[list].count; i++)
            found |= is_same_file(&output, lists[list].items[i]);
    for (size_t i = 0; i < arguments->given.count; i++)
        found |= is_named_by(&output, &arguments->given.items[i]);
    return found;
}

bool cli_check_output(const cli_arguments *arguments, const char *path, ts_output_kind kind,
                      ts_error *error)
{
    if (!path || !strcmp(path, "-"))
        return true;
    if (is_input(arguments, path))
        return ts_fail(error, "writing %s would overwrite what it is made from", path);
    if (ts_language_of(path) != TS_NO_LANGUAGE && !access(path, F_OK))
        return ts_fail(error, "writing %s would overwrite a source file", path);
    return ts_output_is_possible(path, kind, error);
}

bool cli_check_recording_option(const cli_arguments *arguments, const char *option, ts_error *error)
{
    const char *path = cli_value(arguments, option);
    if (path && !ts_has_suffix(path, ".tstep"))
        return ts_fail(error, "%s takes a name that ends in .tstep, not '%s'",
                       strcmp(option, "output") ? "--record" : "-o", path);
    return cli_check_output(arguments, path, TS_OUTPUT_RECORDING, error);
}

bool cli_keep_recording(ts_output *output, bool was_cut_short, ts_error *error)
{
    if (!was_cut_short || !output->replaces)
        return ts_output_commit(output, error);
    const char *name = output->name;
    char *aside = ts_output_commit_aside(output, "unfinished", error);
    if (aside)
        ts_error_set(error, "%s is as it was; what was recorded is in %s", name, aside);
    free(aside);
    return false;
}

bool cli_save_recordings(ts_recording *const *recordings, size_t count, const char *path,
                         ts_error *error)
{
    ts_output output;
    if (!ts_output_open(&output, path, TS_OUTPUT_RECORDING, error))
        return false;
    ts_writer *writer = ts_writer_open(output.descriptor);
    size_t runs = 0;
    for (size_t i = 0; i < count; i++)
        for (uint32_t run = 0; run < ts_recording_run_count(recordings[i]); run++, runs++)
            ts_writer_copy_run(writer, recordings[i], run);
    if (ts_writer_close(writer, error) &&
        (runs || ts_fail(error, "there is no run to save, so %s was not written", path)))
        return cli_keep_recording(&output, *cli_catch_interrupt(), error);
    ts_output_discard(&output);
    return false;
}
