// The pages of global memory that a launch has changed, as they were before it.
#ifndef TILESTEP_SIM_UNDO_LOG_H
#define TILESTEP_SIM_UNDO_LOG_H

#include "event/event.h"
#include "sim/memory.h"

typedef struct sim_undo_log {
    struct sim_logged_region *regions;
    uint32_t region_count;
    bool holds_results; // memory has been put back, and the results lie in the log
} sim_undo_log;

void ts_sim_open_undo_log(sim_undo_log *log, const sim_memory *memory, const ts_launch *launch);
// To be called before bytes of a region are written, from any thread.
void ts_sim_log_write(sim_undo_log *log, uint32_t region, uint64_t offset, uint32_t size);
// Puts memory back as it was, but keeps what the launch had made of it for the close.
void ts_sim_set_results_aside(sim_undo_log *log);
void ts_sim_close_undo_log(sim_undo_log *log, bool keeps_results);

#endif
