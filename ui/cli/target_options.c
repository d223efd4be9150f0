// The options that say how and where a TARGET runs.
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "cli/commands.h"

const cli_option cli_target_options[] = {
    {"on", 0, "gpu|sim", "default: the GPU, else a scenario's recording, else sim"},
    {"seed", 0, "N", "simulate a random order"},
    {"order", 0, "ORDER", "simulate gpu-like (the default), reversed, late, stale or random"},
    {"kernel", 0, "NAME", "which kernel of the file; of a program, a list: 'gemm_*,!gemm_naive'"},
    {"grid", 0, "X[,Y[,Z]]", "blocks in the grid (default 1)"},
    {"block", 0, "X[,Y[,Z]]", "threads in a block"},
    {"shared", 0, "BYTES", "dynamic shared memory"},
    {"cooperative", 0, NULL, "a cooperative launch, for grid sync"},
    {"arg", 0, "NAME=VALUE", "a number, or 1,2,3 zeros:N iota:N random:N uninit:N @FILE"},
    {"arch", 0, "sm_NN", "what to compile for (default: the GPU; sm_90a on sim)"},
    {"optimize", 0, NULL, "compile with optimisation in place of -G"},
    {NULL, 'D', "NAME[=VALUE]", "define a macro"},
    {NULL, 'U', "NAME", "undefine one"},
    {NULL, 'I', "FOLDER", "look for headers there"},
    {NULL, 'L', "FOLDER", "look for a whole program's libraries there"},
    {NULL, 'l', "NAME", "link a whole program with that library"},
    {"blocks", 0, "N[-M]|all", "trace only these blocks, from 0; all of them execute"},
    {"skip-others", 0, NULL, "simulate only the traced blocks; the results of others are missing"},
    {"launch", 0, "N[-M]|all", "trace only these launches, from 1"},
    {"stop-after", 0, "N", "end a whole program after N traced launches"},
    {"max-events", 0, "N", "end a launch after N events (default 20000000; 0: never)"},
    {"timeout", 0, "SECONDS", "end a launch after this long (default 60; 0: never)"},
    {0},
};

static bool read_lists(cli_arguments *arguments, ts_error *error)
{
    ts_target_options *options = &arguments->target;
    const char **flags = ts_arena_alloc(&arguments->arena, arguments->given.count, sizeof *flags);
    const char **values = ts_arena_alloc(&arguments->arena, arguments->given.count, sizeof *values);
    options->compiler_flags.items = flags;
    options->launch.arguments.items = values;
    for (size_t index = 0; index < arguments->given.count; index++) {
        const cli_given *given = &arguments->given.items[index];
        if (given->option == &cli_nvcc_option) {
            flags[options->compiler_flags.count++] = given->value;
        } else if (!given->option->name && strchr("DUILl", given->option->letter)) {
            flags[options->compiler_flags.count++] =
                ts_arena_format(&arguments->arena, "-%c%s", given->option->letter, given->value);
        } else if (given->option->name && !strcmp(given->option->name, "arg")) {
            if (!strchr(given->value, '='))
                return ts_fail(error, "--arg takes NAME=VALUE, not '%s'", given->value);
            values[options->launch.arguments.count++] = given->value;
        }
    }
    return true;
}

static bool blame(const char *option, ts_error *error)
{
    return ts_fail(error, "--%s: %s", option, error->message);
}

bool cli_size(const cli_arguments *arguments, const char *name, ts_dim3 *size, ts_error *error)
{
    const char *text = cli_value(arguments, name);
    return !text || ts_dim3_parse(text, size, error) || blame(name, error);
}

static bool read_range(const cli_arguments *arguments, const char *name, ts_range *range,
                       ts_error *error)
{
    const char *text = cli_value(arguments, name);
    bool is_launch = !strcmp(name, "launch");
    return !text || (is_launch ? ts_launch_range_parse : ts_range_parse)(text, range, error) ||
           blame(name, error);
}

static bool read_machine(const char *text, ts_backend_choice *machine, ts_error *error)
{
    if (!text)
        return true;
    *machine = strcmp(text, "gpu") ? TS_ON_SIM : TS_ON_GPU;
    return *machine == TS_ON_GPU || !strcmp(text, "sim") ||
           ts_fail(error, "--on takes gpu or sim, not '%s'", text);
}

bool cli_read_arch(const char *text, ts_target_options *options, ts_error *error)
{
    if (!text || !strcmp(text, "native"))
        return true;
    char *end;
    const char *digits = text + strcspn(text, "0123456789");
    unsigned long number = strtoul(digits, &end, 10);
    if (*end == '.' && isdigit((unsigned char)end[1])) // 8.6, as the compute capability
        number = number * 10 + strtoul(end + 1, &end, 10);
    options->arch = (uint32_t)number;
    options->arch_suffix = (char)tolower((unsigned char)*end);
    size_t prefix = (size_t)(digits - text);
    bool is_name = !strncasecmp(text, "sm_", prefix) || !strncasecmp(text, "compute_", prefix);
    return (is_name && number && number <= UINT16_MAX &&
            (!*end || (strchr("af", options->arch_suffix) && !end[1]))) ||
           ts_fail(error, "--arch takes a name such as sm_80 or sm_90a, not '%s'", text);
}

static bool read_limits(cli_arguments *arguments, ts_error *error)
{
    ts_target_options *options = &arguments->target;
    if (!cli_number(arguments, "max-events", 0, UINT64_MAX, &options->max_events, error))
        return false;
    if (cli_value(arguments, "max-events") && !options->max_events)
        options->max_events = UINT64_MAX;
    const char *text = cli_value(arguments, "timeout");
    if (!text)
        return true;
    char *end;
    double seconds = strtod(text, &end);
    options->max_seconds = seconds > 0 ? seconds : INFINITY;
    return (end != text && !*end && seconds >= 0) ||
           ts_fail(error, "--timeout takes a number of seconds, not '%s'", text);
}

bool cli_read_target_options(cli_arguments *arguments, ts_error *error)
{
    ts_target_options *options = &arguments->target;
    ts_launch_settings *launch = &options->launch;
    uint64_t shared = 0, stop_after = 0;
    if (!cli_number(arguments, "shared", 0, UINT32_MAX, &shared, error) ||
        !cli_number(arguments, "stop-after", 1, UINT32_MAX, &stop_after, error))
        return false;
    options->stop_after = (uint32_t)stop_after;
    launch->shared = (uint32_t)shared;
    launch->has_shared = cli_value(arguments, "shared");
    launch->cooperative = cli_value(arguments, "cooperative");
    launch->kernel = cli_value(arguments, "kernel");
    options->order = cli_value(arguments, "order");
    options->has_seed = cli_value(arguments, "seed");
    options->optimize = cli_value(arguments, "optimize");
    options->skips_others = cli_value(arguments, "skip-others");
    if (options->skips_others)
        options->on = TS_ON_SIM;
    return read_machine(cli_value(arguments, "on"), &options->on, error) &&
           cli_number(arguments, "seed", 0, UINT64_MAX, &options->seed, error) &&
           cli_size(arguments, "grid", &launch->grid, error) &&
           cli_size(arguments, "block", &launch->block, error) &&
           cli_read_arch(cli_value(arguments, "arch"), options, error) &&
           read_range(arguments, "blocks", &options->blocks, error) &&
           read_range(arguments, "launch", &options->launches, error) &&
           read_limits(arguments, error) && read_lists(arguments, error) &&
           cli_read_expectations(arguments, error);
}
