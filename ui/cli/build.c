// `tilestep build`: runs the user's own build so that what it makes can be a TARGET.
#include <stdlib.h>
#include <string.h>

#include "base/paths.h"
#include "cli/commands.h"
#include "toolchain/audit.h"
#include "toolchain/own_build.h"

static const char *how_to_rebuild(const char *tool)
{
    if (ts_has_suffix(tool, "make") && strcmp(tool, "cmake") != 0)
        return "add -B, or run `make clean` first";
    if (!strcmp(tool, "ninja"))
        return "run `ninja -t clean` first";
    return strcmp(tool, "cmake") != 0 ? "remove them first"
                                      : "add --clean-first to `cmake --build`";
}

static bool only_configures(char *const *command)
{
    bool is_cmake = !strcmp(ts_file_name(command[0]), "cmake");
    for (; is_cmake && *command; command++)
        is_cmake = strcmp(*command, "--build") != 0;
    return is_cmake;
}

static int run_build(const cli_arguments *arguments, ts_error *error)
{
    char *const *command = (char *const *)arguments->operands.items;
    const char *tool = cli_value(arguments, &TS_AS_TOOL[strlen("--")]);
    if (tool) {
        ts_become_build_tool(tool, command, error);
        return EXIT_TROUBLE;
    }
    ts_target_options target = {0};
    if (!cli_read_arch(cli_value(arguments, "arch"), &target, error))
        return EXIT_TROUBLE;
    ts_compile_options options = {.arch = target.arch,
                                  .arch_suffix = target.arch_suffix,
                                  .optimize = cli_value(arguments, "optimize") != NULL};
    ts_build_outcome outcome;
    if (!ts_run_own_build(command, &options, !cli_value(arguments, "plain-host"), &outcome, error))
        return EXIT_TROUBLE;
    if (!outcome.status && !outcome.compiled && !only_configures(command))
        cli_say("the build had %s. If its objects come from a plain build, %s.",
                outcome.linked ? "no CUDA file to compile" : "nothing to do for CUDA",
                how_to_rebuild(ts_file_name(command[0])));
    return outcome.status;
}

const cli_command build_command = {
    .name = "build",
    .operands = "COMMAND...",
    .summary = "run your own build, so that what it makes can be a TARGET",
    .details = "Device code gets PTX and debug information, and the CUDA runtime is linked as a "
               "shared\nlibrary. No file of the project is edited. The exit status is the "
               "command's.\n\n"
               "    tilestep build make -j8\n"
               "    tilestep check ./app -- ARGUMENTS\n"
               "    tilestep check ctest",
    .options = (const cli_option[]){{"optimize", 0, NULL, "keep optimisation: -lineinfo, not -G"},
                                    {"arch", 0, "sm_NN", "build for that architecture alone"},
                                    {"plain-host", 0, NULL,
                                     "leave host code fast; its races with kernels go unseen"},
                                    {"as-tool", 0, "PATH", NULL},
                                    {0}},
    .takes_command = true,
    .min_operands = 1,
    .max_operands = UINT32_MAX,
    .run = run_build,
};
