// Every feature of the explorer. An earlier one wins a key, a mark or the status rows.
#include "explorer/features/features.h"

// clang-format off
const feature *const features[] = {
    &player_feature,
    &notes_feature,
    &recorder_feature,
    &background_task_feature,
    &drive_feature,
    &outcomes_feature,
    &witness_feature,
    &hold_feature,
    &compare_feature,
    &tile_model_feature,
    &tile_view_feature,
    &programs_feature,
    &computation_feature,
    &stepping_feature,
    &wrong_cells_feature,
    &findings_feature,
    &finding_marks_feature,
    &why_feature,
    &history_feature,
    &costs_feature,
    &pipeline_feature,
    &fragments_feature,
    &reports_feature,
    &narration_feature,
    &presenting_feature,
    &pressed_keys_feature,
    &snapshot_feature,
    &playing_feature,
    &breakpoints_feature,
    &go_to_feature,
    &selection_feature,
    &reshape_feature,
    &workers_feature,
    &host_feature,
    &edit_feature,
    &variants_feature,
    &gallery_feature,
    &basics_feature,
};
// clang-format on

const size_t feature_count = TS_COUNT(features);
