// What the commands that show the explorer have in common.
#ifndef TILESTEP_CLI_OPEN_H
#define TILESTEP_CLI_OPEN_H

#include "cli/command.h"
#include "explorer/explorer.h"

// clang-format off
#define CLI_VIEW_OPTIONS                                                                           \
    {"present", 0, NULL, "fewer panes, for large fonts; Space goes to the next stop"},             \
    {"theme", 0, "NAME", "dark, light, colour-blind, colour-blind-light or plain"},                \
    {"show-keys", 0, NULL, "show the keys as they are pressed"}
// clang-format on

explorer_options cli_view_options(const cli_arguments *arguments);

#endif
