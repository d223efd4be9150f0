// `tilestep list`: a line per scenario.
#include <stdlib.h>
#include <string.h>

#include "cli/command.h"

static void print_row(const char *name, int columns, const char *title)
{
    char *row = ts_format("%-*s  %s", columns, name, title);
    for (char *end = row; (end = strchr(end, '\n'));)
        *end = ' ';
    cli_put_text(row, stdout);
    putchar('\n');
    free(row);
}

static void print_variants(const ts_scenario *scenario, int columns)
{
    for (uint32_t index = 0; index < scenario->variant_count; index++) {
        char *name = ts_format("%s:%s", scenario->name, scenario->variants[index].name);
        print_row(name, columns, scenario->variants[index].title);
        free(name);
    }
}

static int run_list(const cli_arguments *arguments, ts_error *error)
{
    enum { NAME_COLUMNS = 18, VARIANT_COLUMNS = 34 };
    ts_gallery gallery;
    const char *folder = arguments->operands.count ? arguments->operands.items[0] : NULL;
    int status = ts_gallery_read(&gallery, folder, error) ? EXIT_SUCCESS : EXIT_TROUBLE;
    for (size_t index = 0; index < gallery.count; index++) {
        const ts_scenario *scenario = gallery.items[index].scenario;
        if (!scenario) {
            cli_say("%s", gallery.items[index].mistake);
            status = EXIT_TROUBLE;
        } else if (cli_value(arguments, "variants")) {
            print_variants(scenario, VARIANT_COLUMNS);
        } else {
            print_row(scenario->name, NAME_COLUMNS, scenario->title);
        }
    }
    ts_gallery_free(&gallery);
    return status;
}

static const cli_option options[] = {{"variants", 0, NULL, "a line per variant"}, {0}};

const cli_command list_command = {
    .name = "list",
    .operands = "[FOLDER]",
    .summary = "the scenarios, in the order of the course",
    .options = options,
    .max_operands = 1,
    .run = run_list,
};
