// A command of the command line. Each has a file of its own and a row in commands.c.
#ifndef TILESTEP_CLI_COMMAND_H
#define TILESTEP_CLI_COMMAND_H

#include "run/run.h"

enum { EXIT_TROUBLE = 2 }; // bad usage, or the command could not do its work

typedef struct cli_option {
    const char *name;  // "fail-on"; may be NULL if there is a letter
    char letter;       // or 0
    const char *value; // "SEVERITY"; NULL if it takes none
    const char *help;  // NULL for one that only tilestep gives
} cli_option;

typedef struct cli_given {
    const cli_option *option;
    const char *value; // "" if it takes none
} cli_given;

typedef struct cli_arguments {
    ts_texts operands;        // before any "--"
    ts_target_options target; // with further operands as more_sources, and what follows "--"
    TS_VECTOR(cli_given) given;
    ts_arena arena;
} cli_arguments;

typedef struct cli_command {
    const char *name;
    const char *operands;      // for the usage line: "TARGET -o FILE"
    const char *summary;       // one line
    const char *details;       // paragraphs for its --help; may be NULL
    const cli_option *options; // its own, ended by a zeroed one; may be NULL
    bool runs_target;          // it takes --on, --grid, --arg and the rest, and more sources
    bool takes_command;        // all from its first operand on are operands, which end with NULL
    uint32_t min_operands, max_operands;
    // Returns the exit status. A message left in `error` is printed.
    int (*run)(const cli_arguments *arguments, ts_error *error);
} cli_command;

// The last value given for one of the command's own options ("" for a flag), or NULL.
const char *cli_value(const cli_arguments *arguments, const char *name);
// Every value given for it, in order.
ts_texts cli_values(cli_arguments *arguments, const char *name);
// Leaves `number` as it is if the option was not given.
bool cli_number(const cli_arguments *arguments, const char *name, uint64_t least, uint64_t most,
                uint64_t *number, ts_error *error);

// Makes Ctrl-C and SIGTERM set the flag that it returns; a second one ends the process.
const volatile sig_atomic_t *cli_catch_interrupt(void);
// Writes text that may come from a stranger, with control characters made harmless.
void cli_put_text(const char *text, FILE *stream);
// Writes "tilestep: MESSAGE" on standard error, likewise.
void cli_say(const char *format, ...) TS_PRINTF(1);

#endif
