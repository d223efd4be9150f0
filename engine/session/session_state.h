// A session's state, shared by the files that handle its memory and its launches.
#ifndef TILESTEP_SESSION_SESSION_STATE_H
#define TILESTEP_SESSION_SESSION_STATE_H

#include "session/session.h"
#include "session/written.h"

// Of an allocation that is the host's memory, at its address.
typedef struct ts_host_memory {
    bool is_mapped;                 // the back end has it
    bool has_stores;                // the host has told of some
    uint64_t first_new, end_of_new; // they lie here, as far as they are not yet reported
    uint32_t searches;              // for stores that it did not tell of
    uint8_t *reported;              // its bytes as the sink has them, at full detail
    bool is_borrowed;               // from a framework
} ts_host_memory;

typedef struct ts_allocation {
    ts_region region;
    uint32_t module; // of a variable
    ts_written written;
    bool is_shared, is_reserved, is_freed;
    ts_host_memory host;
    bool is_stale;              // untraced launches have run since its contents were reported
    bool is_dirty;              // the running launch wrote to it
    bool has_unreported_stores; // of a filtered launch, to bytes that were unwritten
    bool was_searched, holds_no_pointers;
    bool is_reached; // within one search for pointers
} ts_allocation;

typedef struct ts_loaded_module {
    const ts_module *module;
    uint64_t *addresses; // per symbol
} ts_loaded_module;

typedef TS_VECTOR(uint32_t) ts_allocation_list;

struct ts_session {
    ts_backend *backend;
    ts_session_options options;
    ts_sink sink;
    ts_arena arena;
    TS_VECTOR(ts_loaded_module) modules;
    TS_VECTOR(ts_allocation) allocations;
    ts_allocation_list live;     // those not yet freed, by address
    ts_allocation_list implicit; // those that are no buffers, so kernels need no pointer to them
    ts_allocation_list stale;
    TS_VECTOR(ts_running_launch *) waiting;
    uint32_t launch_count;
    uint32_t heap, workspace; // allocations, made when first needed
    uint64_t heap_bytes;
    ts_status status; // of the run
    ts_error message; // of the latest launch
};

// session_memory.c

// Returns the allocation's index, or TS_NONE.
uint32_t ts_session_add_allocation(ts_session *session, ts_region region, ts_error *error);
// The number of live allocations that start at or before `address`.
size_t ts_session_count_up_to(const ts_session *session, uint64_t address);
ts_allocation *ts_session_holder(ts_session *session, uint64_t address, uint64_t size,
                                 ts_error *error);
// Reports what some bytes hold now. `offset` is a multiple of 8.
void ts_session_report_bytes(ts_session *session, ts_transfer_kind kind, ts_allocation *allocation,
                             uint64_t offset, uint64_t size);
void ts_session_report_contents(ts_session *session, ts_transfer_kind kind, uint32_t allocation);
void ts_session_report_stale(ts_session *session, ts_transfer_kind kind);

// filtering.c

// Runs a launch under the back end's filter. TS_END_REFUSED says that it is yet to be run.
ts_status ts_session_filter(ts_session *session, const ts_launch *launch,
                            const ts_reporter *reporter);

// all_cores.c: the `filter` of a back end that runs launches in parts.
ts_status ts_filter_on_all_cores(ts_backend *backend, const ts_launch *launch,
                                 const ts_filter_request *request, ts_filter_result *result);

// host_memory.c

// Maps the host memory among a launch's regions, and reports what the host has stored there.
bool ts_session_take_host_stores(ts_session *session, const ts_launch *launch, ts_error *error);
void ts_session_remember_host_memory(ts_session *session, const ts_launch *launch);

// reach.c

// The allocations that a launch can come to by following pointers, in the order of their making.
// If that takes reading more than `budget` bytes again, it gives all live ones.
ts_allocation_list ts_session_reach(ts_session *session, const ts_launch *launch, uint64_t budget);
ts_allocation_list ts_session_all_live(const ts_session *session);

// session_prepare.c

// Checks a request and gathers its regions, all in `arena`. A refused launch is left with none.
bool ts_session_prepare_launch(ts_session *session, const ts_launch_request *request,
                               ts_launch *launch, ts_arena *arena, ts_error *error);

#endif
