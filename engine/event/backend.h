// A machine that runs kernels: the GPU or the simulator. Callers drive one through a session.
#ifndef TILESTEP_EVENT_BACKEND_H
#define TILESTEP_EVENT_BACKEND_H

#include "event/event.h"

// Where a back end sends the events of a launch. Once either function returns false the back end
// stops, and its outcome is ignored.
typedef struct ts_reporter {
    void *context;
    bool (*report)(void *context, ts_event *event); // fills in `origin`
    bool (*keep_going)(void *context);              // to be called at least every 50 ms
} ts_reporter;

typedef struct ts_filter_request {
    const uint8_t *const *written; // per region, a bit for each byte; NULL if all are written
    const ts_reporter *reporter;   // gets no events
    ts_arena *arena;               // for the result
} ts_filter_request;

// A block that is not doubted has no finding by itself, short of notes on cost and on sums.
typedef struct ts_filter_result {
    ts_summary summary;
    bool has_doubts;
    bool needs_all_blocks; // some are in doubt because of others, which may not be
    const bool *doubted;   // per block
    bool *examples;        // per block: those of the first doubt at each site
} ts_filter_result;

typedef enum ts_patience {
    TS_MAY_WAIT, // for memory that others may change
    TS_MUST_END, // nobody will, so such a wait is a deadlock
    TS_ABANDON,  // it does not run on at all
} ts_patience;

// A launch whose threads only poll, between two of its spells on the back end.
typedef struct ts_suspension {
    void *state;    // the back end's; NULL before the launch starts and once it has ended
    bool has_moved; // its latest spell changed something
    bool is_stuck;  // it would poll for ever, whereas a loop that counts its tries may give up
} ts_suspension;

typedef struct ts_backend ts_backend;

// Addresses are generic, as a kernel's pointers hold them. Allocations are 256-byte aligned, with
// at least TS_GUARD_BYTES between them, and read as zeros until written.
#define TS_GUARD_BYTES 4096U

// For fewer untraced threads than this, a second build costs a GPU more than the probes.
#define TS_LEAST_NATIVE_THREADS 65536U

struct ts_backend {
    ts_run_info info;             // backend, device, driver, order and seed
    uint32_t arch;                // the best architecture to compile for
    uint64_t memory_bytes;        // in all; 0 on the simulator
    _Atomic uint64_t blocks_done; // of the running launch, on the simulator

    // Programs are numbered from 0 as they load. `addresses` has an entry per symbol, and gets
    // those of the global and constant ones, which then hold their initial values.
    bool (*load)(ts_backend *self, const ts_module *module, ts_detail detail, uint64_t *addresses,
                 ts_error *error);
    bool (*allocate)(ts_backend *self, uint64_t size, uint64_t *address, ts_error *error);
    void (*release)(ts_backend *self, uint64_t address);
    bool (*write)(ts_backend *self, uint64_t address, const void *bytes, uint64_t size,
                  ts_error *error);
    bool (*read)(ts_backend *self, uint64_t address, void *bytes, uint64_t size, ts_error *error);
    // Lets kernels reach the caller's memory in place, at its host address, until it is released.
    // `write` and `read` are not called on it.
    bool (*share)(ts_backend *self, void *host, uint64_t size, ts_error *error);
    // Puts the start of a file in the place of some pages of an allocation, or zeros for -1. The
    // first call for an allocation covers all of it. It may be NULL.
    bool (*map_file)(ts_backend *self, uint64_t address, uint64_t size, int descriptor,
                     ts_error *error);
    // A cudaDeviceAttr. NULL on the simulator.
    bool (*attribute)(ts_backend *self, int attribute, int *value);
    // Sets the addresses of the shared regions, and of constant ones if kernels see them elsewhere
    // than `load` said. Failing refuses the launch.
    bool (*place)(ts_backend *self, ts_launch *launch, ts_error *error);
    // The outcome's message lasts until the next call.
    ts_status (*run)(ts_backend *self, const ts_launch *launch, const ts_reporter *reporter);
    // Starts or resumes a launch, and returns as `run` does or once it only polls. Anything else
    // may be called meanwhile; `launch` and `reporter` last until it ends. It may be NULL.
    ts_status (*run_spell)(ts_backend *self, const ts_launch *launch, const ts_reporter *reporter,
                           ts_patience patience, ts_suspension *suspension);

    // Runs a launch with no events, and checks it as far as it can by itself. It may be NULL, and
    // TS_END_REFUSED says that it did nothing. After TS_END_FINISHED, `retrace` may run some blocks
    // again on the memory of before, and then `end_filter` keeps or undoes the whole launch.
    ts_status (*filter)(ts_backend *self, const ts_launch *launch, const ts_filter_request *request,
                        ts_filter_result *result);
    ts_status (*retrace)(ts_backend *self, const ts_launch *launch, const bool *blocks,
                         const ts_reporter *reporter);
    void (*end_filter)(ts_backend *self, const ts_launch *launch, bool keeps_results);

    // The simulator has these in place of `filter`. Unless `begin_parts` declines, threads may run
    // different clusters at once, each by itself, before `retrace` and `end_filter`. A part fails
    // if it does not finish, waits, or looks at the clock.
    bool (*begin_parts)(ts_backend *self, const ts_launch *launch);
    bool (*run_part)(ts_backend *self, const ts_launch *launch, const ts_reporter *reporter,
                     uint32_t first_cluster, uint32_t cluster_count);

    void (*close)(ts_backend *self);
};

// Starts CUDA in this process, which must not fork afterwards; a device fault poisons it for good.
// The error says what is missing: CUDA support in this build, a driver, or a free GPU.
ts_backend *ts_gpu_open(ts_error *error);

#endif
