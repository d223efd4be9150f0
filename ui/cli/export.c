// `tilestep export`: a walk-through or a lesson as a page or an asciicast, or a moment as SVG or
// text.
#include "explorer/export/export.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "cli/open.h"
#include "cli/outputs.h"
#include "cli/variants.h"

enum { FEWEST_COLUMNS = 20, FEWEST_ROWS = 8, LONGEST_SIDE = 1000, DECIMAL = 10 };
enum { DEFAULT_WIDTH = 100, DEFAULT_HEIGHT = 30, PRESENTING_WIDTH = 80, PRESENTING_HEIGHT = 24 };

static const char *const format_names[] = {
    [EXPORT_TEXT] = "txt", [EXPORT_SVG] = "svg", [EXPORT_CAST] = "cast", [EXPORT_HTML] = "html"};
static const ts_output_kind output_kinds[] = {[EXPORT_TEXT] = TS_OUTPUT_SCREEN,
                                              [EXPORT_SVG] = TS_OUTPUT_SVG,
                                              [EXPORT_CAST] = TS_OUTPUT_ASCIICAST,
                                              [EXPORT_HTML] = TS_OUTPUT_PAGE};

static bool is_course(const cli_arguments *arguments)
{
    return !arguments->operands.count || ts_is_folder(arguments->operands.items[0]);
}

// A course goes into a folder, unless the output is named as a file.
static bool writes_folder(const cli_arguments *arguments, const char *path)
{
    return is_course(arguments) && strcmp(path, "-") != 0 &&
           (ts_is_folder(path) || !strchr(ts_file_name(path), '.'));
}

static bool read_format(const cli_arguments *arguments, const char *path, export_options *options,
                        ts_error *error)
{
    const char *name = cli_value(arguments, "format"), *dot = strrchr(path, '.');
    if (!name && writes_folder(arguments, path))
        name = "html";
    if (!name)
        name = strcmp(path, "-") == 0 ? "txt" : dot ? dot + 1 : "";
    for (size_t i = 0; i < TS_COUNT(format_names); i++)
        if (strcasecmp(name, format_names[i]) == 0) {
            options->format = (export_format)i;
            return true;
        }
    return ts_fail(error, "name the output NAME.html, NAME.cast, NAME.svg or NAME.txt, or give "
                          "--format html, cast, svg or txt");
}

// Reads "A" or "AsB", where s is the separator, and returns how many numbers that is; or 0.
static int read_numbers(const char *text, char separator, uint64_t numbers[2])
{
    for (int count = 1; count <= 2 && *text >= '0' && *text <= '9'; count++) {
        char *end;
        numbers[count - 1] = strtoull(text, &end, DECIMAL);
        if (*end != separator)
            return *end ? 0 : count;
        text = end + 1;
    }
    return 0;
}

static bool read_size(const char *text, export_options *options, ts_error *error)
{
    uint64_t size[2] = {options->view.present ? PRESENTING_WIDTH : DEFAULT_WIDTH,
                        options->view.present ? PRESENTING_HEIGHT : DEFAULT_HEIGHT};
    if ((text && read_numbers(text, 'x', size) != 2) || size[0] < FEWEST_COLUMNS ||
        size[1] < FEWEST_ROWS || TS_MAX(size[0], size[1]) > LONGEST_SIDE)
        return ts_fail(error, "--size takes COLUMNSxROWS, from %dx%d to %dx%d, not '%s'",
                       FEWEST_COLUMNS, FEWEST_ROWS, LONGEST_SIDE, LONGEST_SIDE, text);
    options->width = (int)size[0];
    options->height = (int)size[1];
    return true;
}

static bool read_step(const char *text, export_options *options, ts_error *error)
{
    uint64_t numbers[2];
    int count = read_numbers(text, ':', numbers);
    if (!count || (count == 2 && (!numbers[0] || numbers[0] > TS_NONE)))
        return ts_fail(error, "--step takes STEP or LAUNCH:STEP, with launches from 1, not '%s'",
                       text);
    options->moment = MOMENT_STEP;
    options->launch = count == 2 ? (uint32_t)numbers[0] - 1 : 0;
    options->number = numbers[count - 1];
    return true;
}

static bool read_time(const char *text, export_options *options, ts_error *error)
{
    enum { SECONDS_A_MINUTE = 60 };
    uint64_t numbers[2];
    char *end;
    options->moment = MOMENT_TIME;
    options->seconds = strtod(text, &end);
    if (read_numbers(text, ':', numbers) == 2)
        options->seconds = (double)numbers[0] * SECONDS_A_MINUTE + (double)numbers[1];
    else if (end == text || *end || !(options->seconds >= 0))
        return ts_fail(error, "--time takes SECONDS or MINUTES:SECONDS, not '%s'", text);
    return true;
}

static bool read_moment(const cli_arguments *arguments, export_options *options, ts_error *error)
{
    const char *stop = cli_value(arguments, "stop"), *step = cli_value(arguments, "step");
    const char *time = cli_value(arguments, "time");
    int chosen = (stop != NULL) + (step != NULL) + (time != NULL);
    if (chosen > 1)
        return ts_fail(error, "give only one of --stop, --step and --time");
    if (export_plays(options) && (chosen || options->pane || options->answered))
        return ts_fail(error, "--stop, --answer, --step, --time and --pane choose a moment, for "
                              ".svg or .txt; a page or an asciicast holds them all");
    if (!export_plays(options) && options->of_stops)
        return ts_fail(error, "--stops makes a page or an asciicast; for one stop, give --stop N");
    if (!stop)
        return step ? read_step(step, options, error) : !time || read_time(time, options, error);
    options->moment = MOMENT_STOP;
    bool is_number = cli_number(arguments, "stop", 1, TS_NONE, &options->number, error);
    options->number--;
    return is_number;
}

static bool has_place(const cli_arguments *arguments, const char *path,
                      const export_options *options, ts_error *error)
{
    if (writes_folder(arguments, path))
        return true;
    if (is_course(arguments) && !export_plays(options))
        return ts_fail(error, "give a TARGET, or -o FOLDER for a whole course");
    return cli_check_output(arguments, path, output_kinds[options->format], error);
}

static bool deliver(const export_options *options, const char *path, ts_error *error)
{
    ts_buffer output = {0};
    ts_error warning = {0};
    bool done = explorer_export(options, &output, &warning, error);
    if (warning.message)
        cli_say("%s", warning.message);
    if (done && strcmp(path, "-") == 0)
        fwrite(output.data, 1, output.size, stdout);
    else if (done)
        done =
            ts_write_output(path, output_kinds[options->format], output.data, output.size, error);
    ts_error_clear(&warning);
    free(output.data);
    return done;
}

static bool deliver_index(const export_options *options, const char *folder, ts_error *error)
{
    ts_buffer html = {0};
    char *path = ts_format("%s/index.html", folder);
    export_index(options, &html);
    bool done = ts_write_output(path, TS_OUTPUT_PAGE, html.data, html.size, error);
    free(path);
    free(html.data);
    return done;
}

// A file for each lesson if the format plays, and else for each variant.
static bool deliver_course(const export_options *course, const char *folder, ts_error *error)
{
    for (size_t i = 0; course->format == EXPORT_HTML && i < course->target_count; i++)
        if (strcasecmp(course->targets[i]->scenario->name, "index") == 0)
            return ts_fail(error, "the page of %s would replace the index; rename it",
                           course->targets[i]->path);
    bool done = ts_make_folders(folder, error), plays = export_plays(course);
    export_options part = *course;
    for (size_t i = 0; done && i < course->target_count; i += part.target_count) {
        const ts_target *first = course->targets[i];
        part.targets = course->targets + i;
        part.target_count = plays ? first->scenario->variant_count : 1;
        char *path = ts_format("%s/%s%s%s.%s", folder, first->scenario->name, plays ? "" : ".",
                               plays ? "" : first->variant->name, format_names[course->format]);
        done = deliver(&part, path, error);
        free(path);
    }
    return done && (course->format != EXPORT_HTML || deliver_index(course, folder, error));
}

static int run_export(const cli_arguments *arguments, ts_error *error)
{
    const char *path = cli_value(arguments, "output") ? cli_value(arguments, "output") : "-";
    export_options options = {.view = cli_view_options(arguments),
                              .answered = cli_value(arguments, "answer") != NULL,
                              .pane = cli_value(arguments, "pane"),
                              .of_stops = cli_value(arguments, "stops") != NULL};
    uint64_t run = 1;
    if (!read_format(arguments, path, &options, error) ||
        !read_size(cli_value(arguments, "size"), &options, error) ||
        !read_moment(arguments, &options, error) || !has_place(arguments, path, &options, error) ||
        !cli_number(arguments, "run", 1, TS_NONE, &run, error))
        return EXIT_TROUBLE;
    ts_target_options target_options = arguments->target;
    target_options.run = (uint32_t)run - 1;
    target_options.command = "export";
    cli_targets targets = {0};
    bool done = cli_open_variants(arguments->operands.count ? arguments->operands.items[0] : NULL,
                                  &target_options, &targets, error);
    options.targets = targets.items;
    options.target_count = targets.count;
    done =
        done && (writes_folder(arguments, path) ? deliver_course : deliver)(&options, path, error);
    cli_close_targets(&targets);
    return done ? EXIT_SUCCESS : EXIT_TROUBLE;
}

static const cli_option options[] = {
    {"output", 'o', "FILE",
     "NAME.html, .cast, .svg or .txt, or a folder (default: text on standard output)"},
    {"format", 0, "html|cast|svg|txt", "whatever the file's name"},
    {"size", 0, "COLUMNSxROWS", "default 100x30, or 80x24 with --present"},
    {"stop", 0, "N", "the moment: a lesson's stop (default: its key one, or the end)"},
    {"answer", 0, NULL, "with that stop's question answered"},
    {"step", 0, "[LAUNCH:]N", "the moment: a step"},
    {"time", 0, "[M:]SECONDS", "the moment: a time in the walk-through"},
    {"pane", 0, "NAME", "only that pane"},
    {"stops", 0, NULL, "play the lesson's stops, not the walk-through"},
    {"run", 0, "N", "which run of a recording that holds several, from 1"},
    CLI_VIEW_OPTIONS,
    {0},
};

const cli_command export_command = {
    .name = "export",
    .operands = "[TARGET|FOLDER] -o FILE",
    .summary = "a web page, an asciicast, or a moment as SVG or text",
    .details =
        "It needs no terminal. A lesson plays all its variants unless one is named. A folder of\n"
        "lessons, or the built-in course if nothing is named, becomes a folder with an index.\n\n"
        "    tilestep export matmul -o matmul.html\n"
        "    tilestep export -o site\n"
        "    tilestep export class.tstep -o class.cast\n"
        "    tilestep export race-flag:counter -o stops.cast\n"
        "    tilestep export two-block-sync --stop 3 --present --theme light -o slide.svg",
    .options = options,
    .runs_target = true,
    .max_operands = 1,
    .run = run_export,
};
