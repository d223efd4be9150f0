// Values, threads and events in words.
#ifndef EXPLORER_DESCRIBE_H
#define EXPLORER_DESCRIBE_H

#include "explorer/state.h"

// One scalar of memory or of a variable.
typedef struct leaf_value {
    const ts_type *type;
    uint8_t bytes[16];
    bool written;
    bool is_local; // of this thread:
    uint32_t block, thread;
} leaf_value;

leaf_value make_value(const ts_type *type, const uint8_t *bytes, const bool *written);
leaf_value cell_value(explorer *app, uint32_t region, uint32_t block, ts_leaf leaf);
leaf_value variable_value(explorer *app, uint32_t block, uint32_t thread, variable_part part);

// These append. A pointer reads "&a[5]". A float loses digits to fit `width`, unless that is 0.
void describe_value(explorer *app, const leaf_value *value, int width, ts_buffer *text);
void describe_part(const explorer *app, variable_part part, ts_buffer *text); // "lo.re"
void describe_lanes(const explorer *app, uint32_t block, uint32_t warp, uint32_t mask,
                    ts_buffer *text);                          // "b1 t4-7"
void describe_shape(const ts_launch *launch, ts_buffer *text); // "2 blocks × 4 threads"
style describe_step(explorer *app, uint64_t step, ts_buffer *text);

// describe_async.c. `s` ends a verb whose subject is one thread.
style describe_sync(const explorer *app, const ts_event *event, const char *s, ts_buffer *text);
const char *agent_name(ts_agent agent); // "cp.async"; NULL for the thread itself

bool describe_progress(explorer *app, area place); // false unless a run is on its way
void describe_empty_run(explorer *app, area place);

#define MAGNITUDES 40 // powers of two that a range tells apart; larger ones count as the last

// Where a value lies between the least and the greatest of those added. Masks such as -1e9, far
// larger than all the rest, lie off the scale, as infinities and NaNs do.
typedef struct value_range {
    double least, greatest;
    bool any;
    struct {
        double least, greatest;
        bool any;
    } by_magnitude[MAGNITUDES];
} value_range;
void range_add(value_range *range, const leaf_value *value);
mark heat_mark(const value_range *range, const leaf_value *value);
int draw_heat_scale(area place, int x, int y, const value_range *range);

#endif
