// A session's state, shared by the files that handle its memory and its launches.
#ifndef TILESTEP_SESSION_SESSION_STATE_H
#define TILESTEP_SESSION_SESSION_STATE_H

#include "session/session.h"

typedef struct ts_allocation {
    ts_region region;
    uint32_t module;  // of a variable
    bool is_shared;   // it is the host's memory, at its address
    bool is_stale;    // untraced launches have run since its contents were reported
    bool is_dirty;    // the running launch wrote to it
    uint8_t *written; // a bit per byte; NULL once all are
} ts_allocation;

typedef struct ts_loaded_module {
    const ts_module *module;
    uint64_t *addresses; // per symbol
} ts_loaded_module;

struct ts_session {
    ts_backend *backend;
    ts_session_options options;
    ts_sink sink;
    ts_arena arena;
    TS_VECTOR(ts_loaded_module) modules;
    TS_VECTOR(ts_allocation) allocations;
    TS_VECTOR(uint32_t) live; // those not yet freed, in order
    uint32_t launch_count;
    uint32_t heap, workspace; // allocations, made when first needed
    ts_status status;         // of the run
    ts_error message;         // of the latest launch
};

// Returns the allocation's index, or TS_NONE.
uint32_t ts_session_add_allocation(ts_session *session, ts_region region, ts_error *error);
void ts_mark_written(ts_allocation *allocation, uint64_t offset, uint64_t size);
void ts_session_read_back(ts_session *session, uint32_t allocation);
void ts_session_report_stale(ts_session *session, ts_transfer_kind kind);

// Checks a request and gathers its regions, all in `arena`. A refused launch is left with none.
bool ts_session_prepare_launch(ts_session *session, const ts_launch_request *request,
                               ts_launch *launch, ts_arena *arena, ts_error *error);

#endif
