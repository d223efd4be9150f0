// `tilestep new`: a kernel and a scenario file from which to start a lesson.
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/outputs.h"

#define STARTER "scenarios/starter/starter"
#define STARTER_SOURCE "starter.cu"

static bool read_starter(const char *suffix, ts_buffer *text, ts_error *error)
{
    char *name = ts_format(STARTER "%s", suffix), *path = ts_shipped_path(name);
    bool was_read = path ? ts_read_file(path, TS_MAX_SCENARIO_BYTES, text, error)
                         : ts_fail(error, "%s is missing from this installation", name);
    free(name);
    free(path);
    return was_read;
}

// Puts the kernel's file name, quoted for YAML, in place of the starter's.
static void name_source(const ts_buffer *starter, const char *source, ts_buffer *scenario)
{
    const char *slash = strrchr(source, '/'), *mark = strstr(starter->data, STARTER_SOURCE);
    if (!mark) {
        ts_buffer_add(scenario, starter->data, starter->size);
        return;
    }
    ts_buffer_printf(scenario, "%.*s'", (int)(mark - starter->data), starter->data);
    for (const char *next = slash ? slash + 1 : source; *next; next++)
        ts_buffer_printf(scenario, *next == '\'' ? "'%c" : "%c", *next);
    ts_buffer_printf(scenario, "'%s", mark + strlen(STARTER_SOURCE));
}

static bool make_folder_for(const char *path, ts_error *error)
{
    const char *slash = strrchr(path, '/');
    char *folder = slash && slash != path ? ts_copy(path, (size_t)(slash - path)) : NULL;
    bool made = !folder || ts_make_folders(folder, error);
    free(folder);
    return made;
}

static bool write_pair(const char *source, const char *scenario, ts_error *error)
{
    if (!access(source, F_OK) || !access(scenario, F_OK))
        return ts_fail(error, "%s already exists", access(source, F_OK) ? scenario : source);
    ts_buffer kernel = {0}, starter = {0}, text = {0};
    bool written = read_starter(".cu", &kernel, error) && read_starter(".yaml", &starter, error);
    if (written)
        name_source(&starter, source, &text);
    written = written && make_folder_for(source, error) &&
              ts_write_output(source, TS_OUTPUT_NEW, kernel.data, kernel.size, error) &&
              ts_write_output(scenario, TS_OUTPUT_NEW, text.data, text.size, error);
    free(kernel.data);
    free(starter.data);
    free(text.data);
    return written;
}

static int run_new(const cli_arguments *arguments, ts_error *error)
{
    const char *name = arguments->operands.items[0], *dot = strrchr(name, '.');
    bool has_suffix = dot && (!strcmp(dot, ".yaml") || !strcmp(dot, ".cu"));
    int length = has_suffix ? (int)(dot - name) : (int)strlen(name);
    char *source = ts_format("%.*s.cu", length, name);
    char *scenario = ts_format("%.*s.yaml", length, name);
    bool written = length && name[length - 1] != '/'
                       ? write_pair(source, scenario, error)
                       : ts_fail(error, "give the lesson a name, such as course/first-lesson");
    if (written)
        cli_say("wrote %s and %s; open the second with tilestep", source, scenario);
    free(source);
    free(scenario);
    return written ? EXIT_SUCCESS : EXIT_TROUBLE;
}

const cli_command new_command = {
    .name = "new",
    .operands = "NAME",
    .summary = "start a lesson: NAME.cu and NAME.yaml",
    .details = "NAME may include a folder. 'tilestep FOLDER' opens its lessons as a gallery.",
    .min_operands = 1,
    .max_operands = 1,
    .run = run_new,
};
