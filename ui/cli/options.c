// Reads a command's options with getopt_long, from the tables that also give its help.
#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "cli/commands.h"
#include "job/numbers.h"

enum { OPERAND = 1, FIRST_LONG_CODE = 256, OPTION_COLUMNS = 24 };

typedef struct option_table {
    TS_VECTOR(const cli_option *) rows;
    TS_VECTOR(struct option) long_options;
    ts_buffer letters;
    bool takes_nvcc_flags, takes_command;
} option_table;

static void add_options(option_table *table, const cli_option *options)
{
    for (const cli_option *row = options; row && (row->name || row->letter); row++) {
        if (row->name)
            TS_PUSH(table->long_options,
                    (struct option){row->name, row->value ? required_argument : no_argument, NULL,
                                    FIRST_LONG_CODE + (int)table->rows.count});
        if (row->letter)
            ts_buffer_printf(&table->letters, "%c%s", row->letter, row->value ? ":" : "");
        TS_PUSH(table->rows, row);
    }
}

static const cli_option *row_for(const option_table *table, int code)
{
    for (size_t index = 0; index < table->rows.count; index++)
        if (code == FIRST_LONG_CODE + (int)index || code == table->rows.items[index]->letter)
            return table->rows.items[index];
    return NULL;
}

// `word` gets the index of the word that it reads.
static int next_code(const option_table *table, int count, char **words, cli_arguments *arguments,
                     int *word)
{
    for (int taken = table->takes_nvcc_flags; taken && optind < count; optind += taken)
        taken = cli_take_nvcc_flag(words + optind, arguments);
    *word = optind;
    return getopt_long(count, words, table->letters.data, table->long_options.items, NULL);
}

static bool read_words(const option_table *table, int count, char **words, cli_arguments *arguments,
                       ts_error *error)
{
    const char **operands = ts_arena_alloc(&arguments->arena, (size_t)count + 1, sizeof *operands);
    arguments->operands.items = operands;
    opterr = 0;
    for (int code, word; (code = next_code(table, count, words, arguments, &word)) != -1;) {
        const cli_option *row = row_for(table, code);
        if (code == OPERAND)
            operands[arguments->operands.count++] = optarg;
        else if (row)
            TS_PUSH(arguments->given, (cli_given){row, row->value ? optarg : ""});
        else if (code == ':')
            return ts_fail(error, "%s needs a value", words[word]);
        else
            return ts_fail(error, "there is no option %s here; see --help", words[word]);
    }
    while (table->takes_command && optind < count)
        operands[arguments->operands.count++] = words[optind++];
    // With no operand before it, "--" only shields one that starts with a dash.
    if (optind < count && !arguments->operands.count)
        operands[arguments->operands.count++] = words[optind++];
    arguments->target.program_arguments =
        (ts_texts){(const char *const *)words + optind, (size_t)(count - optind)};
    return true;
}

bool cli_parse(const cli_command *command, int count, char **words, cli_arguments *arguments,
               ts_error *error)
{
    static const cli_option universal[] = {{"help", 'h', NULL, ""}, {"version", 0, NULL, ""}, {0}};
    option_table table = {.takes_nvcc_flags = command->runs_target,
                          .takes_command = command->takes_command};
    // Operands come in their place, or end the options; and errors are ours.
    ts_buffer_printf(&table.letters, command->takes_command ? "+:" : "-:");
    add_options(&table, command->options);
    add_options(&table, command->runs_target ? cli_target_options : NULL);
    add_options(&table, universal);
    TS_PUSH(table.long_options, (struct option){0});
    bool parsed = read_words(&table, count, words, arguments, error);
    free(table.rows.items);
    free(table.long_options.items);
    free(table.letters.data);
    if (!parsed || !command->runs_target)
        return parsed;
    size_t own = TS_MIN(arguments->operands.count, TS_MAX(command->max_operands, 1));
    arguments->target.command = *command->name ? command->name : NULL;
    arguments->target.more_sources =
        (ts_texts){arguments->operands.items + own, arguments->operands.count - own};
    return cli_read_target_options(arguments, error);
}

void cli_arguments_free(cli_arguments *arguments)
{
    free(arguments->given.items);
    ts_arena_free(&arguments->arena);
}

const char *cli_value(const cli_arguments *arguments, const char *name)
{
    for (size_t index = arguments->given.count; index--;) {
        const cli_given *given = &arguments->given.items[index];
        if (given->option->name && !strcmp(given->option->name, name))
            return given->value;
    }
    return NULL;
}

ts_texts cli_values(cli_arguments *arguments, const char *name)
{
    const char **values = ts_arena_alloc(&arguments->arena, arguments->given.count, sizeof *values);
    size_t count = 0;
    for (size_t index = 0; index < arguments->given.count; index++) {
        const cli_given *given = &arguments->given.items[index];
        if (given->option->name && !strcmp(given->option->name, name))
            values[count++] = given->value;
    }
    return (ts_texts){values, count};
}

bool cli_number(const cli_arguments *arguments, const char *name, uint64_t least, uint64_t most,
                uint64_t *number, ts_error *error)
{
    const char *text = cli_value(arguments, name);
    if (!text)
        return true;
    const char *end = text;
    uint64_t value;
    if (!ts_take_count(&end, &value) || *end || errno || value < least || value > most)
        return ts_fail(error, "--%s takes a whole number from %" PRIu64 " to %" PRIu64 ", not '%s'",
                       name, least, most, text);
    *number = value;
    return true;
}

void cli_print_options(const cli_option *options)
{
    for (const cli_option *row = options; row && (row->name || row->letter); row++) {
        if (!row->help)
            continue;
        int used = printf("  ");
        if (row->letter)
            used += printf("-%c%s", row->letter, row->name ? ", " : "");
        if (row->name)
            used += printf("--%s", row->name);
        if (row->value)
            used += printf(" %s", row->value);
        printf("%*s%s\n", TS_MAX(OPTION_COLUMNS - used, 2), "", row->help);
    }
}
