// How the command line is read and dispatched.
#ifndef TILESTEP_CLI_COMMANDS_H
#define TILESTEP_CLI_COMMANDS_H

#include "cli/command.h"

int cli_main(int count, char **words);

// `words[0]` is the command's name. Free the arguments whether or not it succeeds.
bool cli_parse(const cli_command *command, int count, char **words, cli_arguments *arguments,
               ts_error *error);
void cli_arguments_free(cli_arguments *arguments);

// The options of every command that runs a target, ended by a zeroed one.
extern const cli_option cli_target_options[];
bool cli_read_target_options(cli_arguments *arguments, ts_error *error);

bool cli_read_arch(const char *text, ts_target_options *options, ts_error *error);
bool cli_size(const cli_arguments *arguments, const char *name, ts_dim3 *size, ts_error *error);
bool cli_read_expectations(cli_arguments *arguments, ts_error *error);

void cli_print_options(const cli_option *options);

// If the words start with one of nvcc's flags, notes it and returns how many they are; else 0.
int cli_take_nvcc_flag(char *const *words, cli_arguments *arguments);
extern const cli_option cli_nvcc_option; // what such a flag is given as

#endif
