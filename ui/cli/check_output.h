// A checker's report as compiler-style diagnostics, or as JSON.
#ifndef TILESTEP_CLI_CHECK_OUTPUT_H
#define TILESTEP_CLI_CHECK_OUTPUT_H

#include <stdio.h>

#include "run/comparison.h"
#include "schedule/witness.h"

typedef struct check_output {
    const ts_report *report;
    bool is_live; // the run was made just now
    bool lists_costs;
    const ts_witness *witnesses;     // one per finding, with no description unless sought; or NULL
    const ts_comparison *comparison; // or NULL
} check_output;

void check_print_text(const check_output *output, FILE *stream);
void check_print_json(const check_output *output, FILE *stream);

#endif
