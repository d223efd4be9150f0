// What the features that make runs in a chosen order share.
#ifndef EXPLORER_SCHEDULES_H
#define EXPLORER_SCHEDULES_H

#include <string.h>

#include "explorer/features/features.h"
#include "schedule/schedule.h"

static inline ts_run_ref run_reference(const held_run *run)
{
    return (ts_run_ref){run->recording, run->index};
}

static inline bool run_has_order(const held_run *run, const char *order)
{
    return strcmp(run_record(run)->info.order, order) == 0;
}

// The run on screen has ended, and nothing else is under way.
bool can_start_background_task(explorer *app);
// The target from which the run on screen came, directly or through other runs; or NULL.
ts_target *origin_target(const explorer *app);

// Work that is done in a process of its own, since it may take long or start CUDA.
typedef struct background_task {
    const char *doing; // "Looking for a witness"
    // In the worker, which has a copy of the explorer as it was at the start.
    bool (*work)(explorer *app, ts_writer *output, const volatile sig_atomic_t *cancel,
                 ts_error *error);
    // Back in the explorer, if the work succeeded. It takes over what the worker wrote.
    void (*finish)(explorer *app, ts_recording *output);
} background_task;

void start_background_task(explorer *app, const background_task *wanted);
// For `work` and `finish`: a run to show at a moment, or none, and what to say about it.
void hand_back_run(ts_writer *output, ts_recording *recording, ts_moment moment, const char *words);
void show_handed_run(explorer *app, ts_recording *output);

// A line of the drive pane stands for one of these. The view's row says which.
typedef enum drive_unit { UNIT_THREAD, UNIT_WARP, UNIT_BLOCK, UNIT_COUNT } drive_unit;
extern const pane drive_pane;
ts_advance selected_threads(const explorer *app); // less the stride

// The next access, barrier or end of a thread. It is settled before the thread moves.
bool next_action(explorer *app, uint32_t block, uint32_t thread, ts_event *event);
uint32_t chosen_lag(explorer *app);                         // for the selected thread's next load
void note_stale_read(explorer *app, const char *text);      // for the step on screen
void describe_chosen_value(explorer *app, ts_buffer *text); // if it has a lag

// The stop that sets the run's challenge, or NULL.
const ts_lesson_stop *challenge_of(explorer *app);
bool challenge_is_solved(explorer *app);

void start_held(explorer *app, ts_target *target); // as explorer_start

#endif
