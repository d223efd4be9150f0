// --expect and --reference: their options, and what they add to a report.
#ifndef TILESTEP_CLI_EXPECTATIONS_H
#define TILESTEP_CLI_EXPECTATIONS_H

#include "run/comparison.h"

// clang-format off
#define CLI_EXPECT_OPTIONS \
    {"expect", 0, "NAME=VALUE", "what a buffer should hold at the end; values as for --arg"}, \
    {"reference", 0, "OTHER", "a file, a kernel or FILE:KERNEL that gives the right results"}, \
    {"reference-grid", 0, "X,Y,Z", "a reference kernel's own grid"}, \
    {"reference-block", 0, "X,Y,Z", "and block"}, \
    {"reference-shared", 0, "BYTES", "and dynamic shared memory"}, \
    {"compare", 0, "NAME", "compare only this buffer with the reference's; may be repeated"}, \
    {"rtol", 0, "X", "the error allowed, relative to each value (default: by type)"}, \
    {"atol", 0, "X", "and beside that (default: rtol times the median value)"}
// clang-format on

// Appends a map of each buffer that is wrong, and the names of those that are right.
void cli_add_comparison_text(const ts_comparison *comparison, ts_buffer *text);
// Adds the members "mismatches" and "matching".
void cli_add_comparison_json(const ts_comparison *comparison, ts_buffer *json);

#endif
