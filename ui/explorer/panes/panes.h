// The tiled panes, and what they share.
#ifndef EXPLORER_PANES_H
#define EXPLORER_PANES_H

#include "explorer/describe.h"

extern const pane source_pane, threads_pane, variables_pane, memory_pane, printf_pane,
    timeline_pane, tiles_pane, computation_pane;

mark thread_glyph(ts_thread thread);
// Selects the thread that many further on, counting across blocks.
void move_thread(explorer *app, int64_t by);
// The parts of the variables that the current thread has, as the table lists them.
typedef TS_VECTOR(variable_part) variable_parts;
variable_parts listed_variables(explorer *app);

uint32_t block_map_columns(const explorer *app, int width);
void draw_block_map(explorer *app, area body, area caption);

// A flag for each line that #if left out. It lasts until the next call.
const bool *inactive_lines(explorer *app, uint32_t source);
uint32_t line_count(const ts_source *source);
// Draws a line of CUDA with its keywords, barriers and comments told apart.
int draw_code(area place, int x, int y, const char *text, size_t size);

void draw_step_sentence(explorer *app, area caption); // what happens at the current step

// Says in a caption's right end that rows lie out of sight.
void draw_scroll_marks(area caption, bool above, bool below);

#endif
