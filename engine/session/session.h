// One run on one back end: allocations, copies and launches, reported to a sink as they happen.
#ifndef TILESTEP_SESSION_SESSION_H
#define TILESTEP_SESSION_SESSION_H

#include <signal.h>

#include "event/backend.h"

// Which launches a back end that can is to check by itself, at TS_DETAIL_CHECK. The sink then needs
// a `summary`.
typedef enum ts_filter_choice {
    TS_FILTER_NEVER,
    TS_FILTER_LARGE,
    TS_FILTER_ALWAYS
} ts_filter_choice;

typedef struct ts_session_options {
    const char *title, *scenario, *variant; // for ts_run_info; any may be NULL
    ts_detail detail;
    ts_filter_choice filter;
    bool keeps_contents;                 // transfers have their bytes at any detail
    uint64_t max_events;                 // per launch; 0 for no limit
    double max_seconds;                  // likewise
    const volatile sig_atomic_t *cancel; // the run ends once this is set; may be NULL
    uint32_t arch; // whose limits launches are held to, beside the back end's own; or 0
} ts_session_options;

typedef struct ts_launch_request {
    uint32_t module_index, kernel;
    ts_dim3 grid, block;
    ts_dim3 cluster; // zeros for the kernel's __cluster_dims__, if it has any
    uint32_t dynamic_shared, stack_limit;
    bool cooperative;
    const uint8_t *parameters;
    uint32_t first_traced, traced_count; // the count is cut to the grid; TS_NONE traces all
    bool is_never_filtered; // since others change its memory meanwhile, or need its events' order
    const char *native_ptx; // as in ts_launch
} ts_launch_request;

typedef struct ts_session ts_session;

// The back end, the sink's context and loaded modules must outlive the session.
ts_session *ts_session_open(ts_backend *backend, const ts_session_options *options,
                            const ts_sink *sink);
// Ends the run with the first outcome that was not TS_END_FINISHED, and returns its ending.
ts_ending ts_session_close(ts_session *session);

// Returns the module's index, or TS_NONE.
uint32_t ts_session_load(ts_session *session, const ts_module *module, ts_error *error);
uint64_t ts_session_symbol_address(const ts_session *session, uint32_t module, uint32_t symbol);

// With no name, a buffer is named after the parameter that points into it.
bool ts_session_allocate(ts_session *session, uint64_t size, const char *name, uint32_t columns,
                         uint64_t *address, ts_error *error);
// Makes the caller's memory a buffer whose address is `host` itself. It starts unwritten, and the
// caller reports its own stores with ts_session_note_store. Freeing it leaves the memory alone.
bool ts_session_share(ts_session *session, void *host, uint64_t size, ts_error *error);
void ts_session_note_store(ts_session *session, const void *host, uint64_t size);
// Whether a launch has had the shared buffer at `host`, and left some of it unwritten.
bool ts_session_may_lack_values(ts_session *session, const void *host);
// Whether these bytes of one are all unwritten, with no sign of stores that nobody reported.
bool ts_session_lacks_value(ts_session *session, const void *host, uint64_t size);
// Like ts_session_written_bits, for any host memory. It is NULL unless that is shared.
uint8_t *ts_session_stored_bits(ts_session *session, const void *host, uint64_t size);
// Sets device memory aside for the session's life. It is a buffer, unwritten, from each
// ts_session_occupy until the next ts_session_free.
bool ts_session_reserve(ts_session *session, uint64_t size, uint64_t *address, ts_error *error);
void ts_session_unreserve(ts_session *session, uint64_t address); // sooner, once none of it is
void ts_session_occupy(ts_session *session, uint64_t address, uint64_t size);
bool ts_session_free(ts_session *session, uint64_t address, ts_error *error);
// The live allocation that holds an address, until the next one is made; or NULL.
const ts_region *ts_session_region_at(const ts_session *session, uint64_t address);

// These fail unless the bytes lie inside one allocation. What is written must be on the device.
bool ts_session_write(ts_session *session, uint64_t address, const void *bytes, uint64_t size,
                      ts_error *error);
bool ts_session_read(ts_session *session, uint64_t address, void *bytes, uint64_t size,
                     ts_error *error);
// Bytes that were unwritten at the source are unwritten at the destination.
bool ts_session_copy(ts_session *session, uint64_t to, uint64_t from, uint64_t size,
                     ts_error *error);

// Makes a buffer of memory that a framework owns: the GPU's, or on the simulator the host's. Words
// that hold the mark count as unwritten. Borrowing the same bytes again takes in what they now
// hold, and freeing leaves them alone.
bool ts_session_borrow(ts_session *session, uint64_t address, uint64_t size,
                       uint32_t unwritten_mark, ts_error *error);
bool ts_session_is_borrowed(ts_session *session, uint64_t address);
void ts_session_shape(ts_session *session, uint64_t address, uint32_t columns); // of its buffer

// For work that goes past the session, such as a library's. Addresses lie in live allocations.
void ts_session_enter_context(ts_session *session); // makes the GPU's context this thread's
bool ts_session_expose(ts_session *session, uint64_t address, ts_error *error); // to its kernels
bool ts_session_expose_all(ts_session *session, ts_error *error);
bool ts_session_is_written(ts_session *session, uint64_t address, uint64_t size);
void ts_session_note_write(ts_session *session, uint64_t address, uint64_t size);
// A bit for each byte that is written, for the caller to free; NULL if all are. The second call
// puts such bits back, at an address that is a multiple of 8.
uint8_t *ts_session_written_bits(ts_session *session, uint64_t address, uint64_t size);
void ts_session_note_written_bits(ts_session *session, uint64_t address, uint64_t size,
                                  const uint8_t *bits);
void ts_session_note_unknown_writes(ts_session *session);

// Sizes the heap of device malloc. False once a launch has had it.
bool ts_session_size_heap(ts_session *session, uint64_t size);

void ts_session_report_work(const ts_session *session, const ts_work *work);

// Runs to the end. A refused launch is reported to the sink too, with no events. After any other
// ending but TS_END_FINISHED the session can only be closed. The message lasts until the next call.
ts_status ts_session_launch(ts_session *session, const ts_launch_request *request);

typedef struct ts_running_launch ts_running_launch;

// How far a launch has come that may wait for the host or for later work.
typedef struct ts_spell {
    ts_status status;
    ts_running_launch *waiting; // if it was set aside, else NULL
    bool has_moved, is_stuck;   // as in ts_suspension
} ts_spell;

// As ts_session_launch, but a back end that can sets the launch aside once it only polls. Closing
// the session cancels those that still wait.
ts_spell ts_session_start(ts_session *session, const ts_launch_request *request);
ts_spell ts_session_resume(ts_session *session, ts_running_launch *waiting, ts_patience patience);

#endif
