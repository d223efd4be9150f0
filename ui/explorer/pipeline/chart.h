// The pipeline of the current block, and its chart.
#ifndef EXPLORER_PIPELINE_CHART_H
#define EXPLORER_PIPELINE_CHART_H

#include "explorer/state.h"
#include "tiles/pipeline.h"

// The latest moment up to the current step, or the first.
size_t current_moment(const explorer *app, const ts_pipeline *pipeline);
// Draws from `first_row` on, and returns how many rows it has in all.
int draw_pipeline_chart(explorer *app, const ts_pipeline *pipeline, area place, int first_row);

#endif
