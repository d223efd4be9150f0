// A checker's report as compiler-style diagnostics, JSON, SARIF or JUnit.
#ifndef TILESTEP_CLI_CHECK_OUTPUT_H
#define TILESTEP_CLI_CHECK_OUTPUT_H

#include <stdio.h>

#include "base/output.h"
#include "cli/command.h"
#include "cli/suppressions.h"
#include "run/comparison.h"
#include "run/process_checks.h"
#include "schedule/witness.h"

typedef struct check_output {
    const ts_report *report;
    bool is_live; // the run was made just now
    bool lists_costs;
    const ts_witness *witnesses;     // one per finding, with no description unless sought; or NULL
    const ts_comparison *comparison; // or NULL
    const ts_merged_report *merged;  // which holds the report
    const suppressions *suppressions;
    const char *title;
    ts_severity fail_on;
    bool is_enough; // all was checked that the user did not leave out
} check_output;

void check_print_text(const check_output *output, FILE *stream);
void check_print_json(const check_output *output, FILE *stream);
void check_add_finding_text(const check_output *output, size_t index, ts_buffer *text);
void check_add_sarif(const check_output *output, ts_buffer *json);
void check_add_junit(const check_output *output, ts_buffer *xml);

// check_files.c, for --sarif and --junit
bool check_files_are_possible(const cli_arguments *arguments, ts_error *error);
bool check_files_take_output(const cli_arguments *arguments); // one goes to standard output
bool check_write_files(const cli_arguments *arguments, const check_output *output, ts_error *error);

#endif
