// The built-in features, and what they offer to others.
#ifndef EXPLORER_FEATURES_H
#define EXPLORER_FEATURES_H

#include "explorer/state.h"

extern const feature basics_feature, breakpoints_feature, gallery_feature, go_to_feature,
    narration_feature, playing_feature, selection_feature, stepping_feature, variants_feature,
    workers_feature;
extern const feature notes_feature, player_feature, presenting_feature, pressed_keys_feature,
    recorder_feature, snapshot_feature;
extern const feature fragments_feature, pipeline_feature, programs_feature;
extern const feature call_stack_feature, inactive_code_feature, search_feature;
extern const feature edit_feature, host_feature;
extern const feature computation_feature, reshape_feature, tile_model_feature, tile_view_feature;

extern const feature costs_feature, finding_marks_feature, findings_feature, history_feature,
    reports_feature, why_feature, wrong_cells_feature;

extern const feature compare_feature, drive_feature, background_task_feature, hold_feature,
    outcomes_feature, stale_values_feature, witness_feature;

extern const pane help_pane;

enum { BACKWARDS = -1, FORWARDS = 1 }; // presets of actions that go either way

void show_fragment_lanes(explorer *app, bool shows_lanes); // or else their values

held_run *working_run(const explorer *app); // the one that has a worker, or NULL

// A search among the events of whoever is followed.
ts_search followed_search(const explorer *app, int direction, uint32_t kinds);
// To the next event that shows something, in this launch or its neighbour. False at the very end.
bool step_once(explorer *app, int direction);
bool meets_breakpoint(explorer *app, uint64_t step);
void go_to_line(explorer *app, ts_location line); // the next time it runs, or else the last

// Puts a run in the walk-through that is being recorded, and returns its number there.
uint32_t saved_run(explorer *app, uint32_t run);
bool is_replaying(explorer *app); // a walk-through, playing or paused, decides the view
void show_pressed_key(explorer *app, const char *key, const char *action_name);    // "" for none
char *unused_file_name(const explorer *app, const char *kind, const char *suffix); // to be freed

// One row of a list in an overlay, highlighted if the cursor is on it. A click chooses it.
area list_row(explorer *app, area body, size_t index, size_t count);

#endif
