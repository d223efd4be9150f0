// The findings and costs of the run on screen, for the features that show them.
#ifndef EXPLORER_FINDINGS_H
#define EXPLORER_FINDINGS_H

#include "check/check.h"
#include "explorer/features/features.h"
#include "run/comparison.h"

// A run is checked in the background once it has ended. Until then its report is NULL.
const ts_report *run_report(explorer *app);
const ts_report *await_report(explorer *app); // NULL only while the run itself goes on

// With the report, if the target says what its results should be; else NULL.
const ts_comparison *run_comparison(explorer *app);
const ts_mismatch *mismatch_in(explorer *app, uint32_t region); // of this launch; or NULL
bool has_wrong_cells(explorer *app);
void describe_wrong_cells(explorer *app, ts_buffer *text); // the cursor's, or else their pattern

// The finding under the list's cursor, or else the one whose moment is on screen; or NULL.
const ts_finding *shown_finding(explorer *app);
style finding_look(const ts_finding *finding);

// Shows one thread at one step of a launch, and selects a cell unless `region` is TS_NONE.
void show_thread_step(explorer *app, uint32_t launch, uint64_t step, uint32_t block,
                      uint32_t thread, uint32_t region, uint64_t offset);
// A line of the program's source, less its indentation.
int draw_source_line(explorer *app, area place, int x, int y, ts_location line);

#endif
