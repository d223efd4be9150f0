// The table of commands, their help, and dispatch.
#include "cli/commands.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// In the order of the help. Each is `NAME_command`, in NAME.c.
#define COMMANDS(X)                                                                                \
    X(open)                                                                                        \
    X(list)                                                                                        \
    X(record)                                                                                      \
    X(replay)                                                                                      \
    X(dump)                                                                                        \
    X(export)                                                                                      \
    X(build)                                                                                       \
    X(run)                                                                                         \
    X(check)                                                                                       \
    X(tiles)                                                                                       \
    X(why)                                                                                         \
    X(explore)                                                                                     \
    X(force)                                                                                       \
    X(fix)                                                                                         \
    X(narrate)                                                                                     \
    X(exercise)                                                                                    \
    X(grade)                                                                                       \
    X(new)                                                                                         \
    X(doctor)

#define DECLARE(name) extern const cli_command name##_command;
COMMANDS(DECLARE)
#define ADDRESS(name) &name##_command,
static const cli_command *const commands[] = {COMMANDS(ADDRESS)};

enum { USAGE_COLUMNS = 36 };

static int print_usage(const cli_command *command)
{
    return printf("tilestep%s%s%s%s", *command->name ? " " : "", command->name,
                  *command->operands ? " " : "", command->operands);
}

static void print_help(const cli_command *command)
{
    if (command == &open_command) {
        puts("Steps through CUDA kernels in the terminal, on a GPU or without one.\n");
        for (size_t index = 0; index < TS_COUNT(commands); index++) {
            int used = printf("  ");
            used += print_usage(commands[index]);
            bool fits = used < USAGE_COLUMNS;
            printf("%s%*s%s\n", fits ? "" : "\n", USAGE_COLUMNS - (fits ? used : 0), "",
                   commands[index]->summary);
        }
    } else {
        print_usage(command);
        printf("\n    %s\n", command->summary);
    }
    if (command->details)
        printf("\n%s\n", command->details);
    puts("\nOptions:");
    cli_print_options(command->options);
    if (command->runs_target)
        cli_print_options(cli_target_options);
    cli_print_options(
        (const cli_option[]){{"help", 'h', NULL, "this help; each command has its own"},
                             {"version", 0, NULL, "the version"},
                             {0}});
}

static const cli_command *command_named(const char *name)
{
    for (size_t index = 0; index < TS_COUNT(commands); index++)
        if (*name && !strcmp(commands[index]->name, name))
            return commands[index];
    return &open_command;
}

static int run(const cli_command *command, const cli_arguments *arguments, ts_error *error)
{
    size_t operands = arguments->operands.count;
    if (cli_value(arguments, "help")) {
        print_help(command);
    } else if (cli_value(arguments, "version")) {
        puts("tilestep " TILESTEP_VERSION);
    } else if (operands < command->min_operands ||
               (operands > command->max_operands && !command->runs_target)) {
        ts_error_set(error, "usage: tilestep %s %s", command->name, command->operands);
        return EXIT_TROUBLE;
    } else {
        int status = command->run(arguments, error);
        if (arguments->target.skips_others && !error->message)
            cli_say("--skip-others: only the traced blocks ran, so what the rest write is missing");
        return status;
    }
    return EXIT_SUCCESS;
}

// Otherwise a file would get a closed stream's number, and what is printed would go into it.
static void fill_closed_streams(void)
{
    int descriptor;
    while ((descriptor = open("/dev/null", O_RDONLY)) >= 0 && descriptor <= STDERR_FILENO)
        continue;
    if (descriptor >= 0)
        close(descriptor);
}

int cli_main(int count, char **words)
{
    fill_closed_streams();
    const cli_command *command = command_named(count > 1 ? words[1] : "");
    int skipped = command != &open_command, status = EXIT_TROUBLE;
    if (count > 1 && !strcmp(words[1], "help")) {
        print_help(command_named(count > 2 ? words[2] : ""));
        return EXIT_SUCCESS;
    }
    ts_error error = {0};
    cli_arguments arguments = {0};
    if (cli_parse(command, count - skipped, words + skipped, &arguments, &error))
        status = run(command, &arguments, &error);
    if (!error.message && (fflush(stdout) || ferror(stdout))) {
        ts_error_set(&error, "cannot write the output: %s", strerror(errno));
        status = EXIT_TROUBLE;
    }
    if (error.message)
        cli_say("%s", error.message);
    ts_error_clear(&error);
    cli_arguments_free(&arguments);
    return status;
}
