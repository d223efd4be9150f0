// What a run reports. Back ends, recordings and analyses meet here and nowhere else.
#ifndef TILESTEP_EVENT_EVENT_H
#define TILESTEP_EVENT_EVENT_H

#include "event/summary.h"
#include "ptx/module.h"

// Recordings store the numbers of every enum in this file: add to the end only.

typedef enum ts_detail {
    TS_DETAIL_FULL,
    // For analyses: no `full_only` sites, local accesses, readbacks or values of plain loads.
    TS_DETAIL_CHECK,
    // For results alone: only PRINT, ABORT and BAD_ACCESS, as from a block that is not traced.
    TS_DETAIL_OUTPUT,
} ts_detail;

typedef struct ts_dim3 {
    uint32_t x, y, z;
} ts_dim3;

static inline uint64_t ts_volume(ts_dim3 size)
{
    return (uint64_t)size.x * size.y * size.z;
}

ts_dim3 ts_place_in(ts_dim3 size, uint32_t number); // counting x first

typedef enum ts_region_role {
    TS_ROLE_BUFFER,    // allocated by the host
    TS_ROLE_VARIABLE,  // a __shared__, __device__ or __constant__ variable
    TS_ROLE_HEAP,      // serves device malloc
    TS_ROLE_WORKSPACE, // grid sync's, reached through %envreg1 and %envreg2
} ts_region_role;

// A stretch of memory that a launch may touch. Each block has its own copy of a shared region.
typedef struct ts_region {
    ts_space space;
    ts_region_role role;
    uint32_t allocation; // its identity from launch to launch; TS_NONE in shared memory
    uint32_t symbol;     // or TS_NONE. All dynamic shared arrays are one region.
    uint64_t address;    // what a pointer to its first byte holds
    uint64_t size;
    uint32_t shared_offset; // its place in a block's shared image, aligned as declared
    uint32_t columns;       // of a buffer that was given as ROWSxCOLUMNS, else 0
    const char *name;
    // Worked out by ts_launch_describe:
    const ts_type *type; // of the whole region: float[128][128]
    bool is_internal;    // nothing that the user declared
} ts_region;

#define TS_REGION_LOCAL (TS_NONE - 1) // a thread's stack; offsets in it are generic addresses

// Plus its index, this is a function's address on the simulator, and a kernel's on either back end.
#define TS_FUNCTION_BASE 0x180000000000ULL

typedef struct ts_launch {
    uint32_t index;        // within its run
    uint32_t module_index; // likewise
    const ts_module *module;
    uint32_t kernel;
    ts_dim3 grid, block;
    ts_dim3 cluster; // in blocks; zeros if the launch has no clusters
    uint32_t dynamic_shared;
    uint32_t stack_limit; // cudaLimitStackSize if the program set it, else 0
    bool cooperative;
    bool may_wait; // it is set aside if it can only poll; recordings leave this out
    const char
        *native_ptx; // the module, optimised, for a GPU to run untraced; may be NULL; likewise
    const uint8_t *parameters; // the kernel's parameter_bytes
    ts_detail detail;
    uint32_t first_traced, traced_count; // blocks outside report as at TS_DETAIL_OUTPUT
    ts_region *regions;                  // shared ones first
    uint32_t region_count;
    uint32_t shared_size; // of a block's shared image
} ts_launch;

// Gives each region its type, from its symbol or from the parameter that points into it.
void ts_launch_describe(ts_launch *launch, ts_arena *arena);
// The region that holds `address`, or TS_NONE.
uint32_t ts_region_at(const ts_launch *launch, uint64_t address);
// The region of a variable, or TS_NONE.
uint32_t ts_symbol_region(const ts_launch *launch, uint32_t symbol);
// The region that a stray address most likely aimed at, or TS_NONE if none is near.
uint32_t ts_nearest_region(const ts_launch *launch, uint64_t address);
// Appends "tile[3][7]" for `size` bytes at `offset`, which may lie outside the region.
void ts_region_cell_name(const ts_region *region, int64_t offset, uint64_t size, ts_buffer *name);

// With no clusters, each block is one by itself.
ts_dim3 ts_cluster_shape(const ts_launch *launch);
uint32_t ts_cluster_size(const ts_launch *launch);
uint32_t ts_cluster_rank(const ts_launch *launch, uint32_t block);
uint32_t ts_cluster_member(const ts_launch *launch, uint32_t block, uint32_t rank); // a block

static inline bool ts_block_is_traced(const ts_launch *launch, uint32_t block)
{
    return launch->detail != TS_DETAIL_OUTPUT &&
           block - launch->first_traced < launch->traced_count;
}

// A byte offset per lane: a list, or runs of 2^split evenly spaced lanes that are evenly spaced.
typedef struct ts_offsets {
    int64_t base;
    int32_t inner, outer;
    uint32_t split;      // 0 to 5
    const int64_t *list; // indexed by lane; NULL for the compact form
} ts_offsets;

static inline int64_t ts_lane_offset(const ts_offsets *offsets, unsigned lane)
{
    if (offsets->list)
        return offsets->list[lane];
    int64_t within = (int64_t)(lane & ((1U << offsets->split) - 1)) * offsets->inner;
    int64_t across = (int64_t)(lane >> offsets->split) * offsets->outer;
    return (int64_t)((uint64_t)offsets->base + (uint64_t)within + (uint64_t)across);
}

// The compact form of the lanes in `mask` if there is one; otherwise it points to `list`.
ts_offsets ts_compact_offsets(const int64_t list[TS_WARP_SIZE], uint32_t mask);

#define TS_EACH_LANE(lane, mask)                                                                   \
    for (uint32_t lane##_left = (mask), lane;                                                      \
         lane##_left && ((lane) = (uint32_t)__builtin_ctz(lane##_left), true);                     \
         lane##_left &= lane##_left - 1)

static inline uint32_t first_lane(uint32_t mask)
{
    return (uint32_t)__builtin_ctz(mask);
}

static inline uint32_t lane_count(uint32_t mask)
{
    return (uint32_t)__builtin_popcount(mask);
}

// Sets of event kinds.
#define KIND(name) (1U << TS_EVENT_##name)
#define ACCESS_KINDS (KIND(LOAD) | KIND(STORE) | KIND(ATOMIC))

typedef enum ts_fault { TS_FAULT_OUT_OF_BOUNDS, TS_FAULT_MISALIGNED, TS_FAULT_READ_ONLY } ts_fault;

// The parity of the phase that a wait is for is also bit 63 of an mbarrier's state.
enum ts_wait_bits { TS_WAIT_PARITY = 1, TS_WAIT_FAILED = 2 };

// What some lanes of one warp did at one site. Its pointers last until the sink returns.
//
//   kind         fields
//   ENTER        offsets: the generic address of the function's frame, if it has one
//   VARIABLE     data
//   LOAD, STORE  region, offsets, data. Lanes in different regions report separately. Loads from
//                the stack, and all reads of kernel parameters, are not reported.
//   ATOMIC       region, offsets; data: what each lane found; after: what its cell holds once all
//                the lanes are done
//   BAD_ACCESS   fault; region: the one aimed at, or TS_NONE with addresses for offsets. A skipped
//                load or atomic yields zeros.
//   ARRIVE       barrier, barrier_threads
//   RELEASE      barrier; data and size: the shared image as read back, if it was. It is for a
//                barrier of the whole block at full detail. No site, warp or mask.
//   WARP         data: each lane's uint32_t member mask; offsets: the lane that a shuffle reads,
//                which is the lane itself where the source is out of range; segment_mask
//   SYNC         Of an mbarrier: region, offsets; data: a uint64_t count, bytes or ts_wait_bits.
//                Waits are reported once they are over, and all else before it takes effect. Of a
//                lane's failed polls in a row, at one site of one mbarrier, the first is reported.
//   MALLOC       region, offsets; data: the uint64_t size. One that fails is not reported.
//   FREE         region and offsets, as for BAD_ACCESS. free(NULL) is not reported.
//   PRINT, ABORT data and size: text. A PRINT has one lane.
//   BLOCK_END    data and size as for RELEASE. No site, warp or mask.
//
// An agent's accesses are reported when it is issued, in the issuer's name, and have no data at
// TS_DETAIL_CHECK. A copy goes piece by piece: a lane's WRITE holds what its READ, or its EDGEs in
// turn, have read since its last WRITE, and fill in the rest. EDGEs that store take the bytes of
// the READ in turn. A bulk copy's events have one lane, and it is reported whole for each block of
// a multicast, with the SIGNAL last. A bad bulk copy moves nothing, but still signals.
//
// A matrix instruction is a WARP event and then its accesses. A lane stands for one piece of
// ts_matrix_instruction, or for one of wgmma's chunks, 32 to an event, A's before B's.
//
// One thread's events are in program order. ATOMIC, FENCE, ARRIVE, WARP, PRINT and every load and
// store that is not TS_MEMORY_PLAIN are in their real order. On a GPU, two warps' plain accesses
// are in the order in which they were logged, which is close to the real one but not proof of it.
typedef struct ts_event {
    ts_event_kind kind;
    uint32_t site;
    uint32_t origin; // the site that gives the user's line: `site`, or the call into the library
    uint32_t block;  // counted x first, as threads are
    uint32_t warp, mask;
    uint32_t region;
    uint32_t peer; // 1 plus the block whose shared memory it is, if that is another; else 0
    // Of a simulated access: so many newer writes to its cells had not reached it. A load or an
    // atomic found an older value, and what a store or an atomic wrote is already overwritten.
    // With TS_LAG_PROMISED it found the value of a later write, and wrote nothing.
    uint32_t lag;
    ts_fault fault;
    uint32_t barrier, barrier_threads; // 0 threads: the whole block
    uint32_t segment_mask;             // of a shuffle's first lane: 32 less its width, in 16 bits
    ts_offsets offsets;
    const uint8_t *data, *after; // indexed by lane, site->width bytes each; NULL if not reported
    uint32_t size;
} ts_event;

// The block whose shared memory an event touches.
static inline uint32_t ts_owning_block(const ts_event *event)
{
    return event->peer ? event->peer - 1 : event->block;
}

typedef enum ts_transfer_kind {
    TS_TRANSFER_ALLOCATE, // `size` unwritten bytes at `address`
    TS_TRANSFER_FREE,
    TS_TRANSFER_WRITE,    // the host copied or set bytes, or a variable got its initial value
    TS_TRANSFER_READBACK, // a whole allocation that the launch before it may have changed
} ts_transfer_kind;

// What happens to global and constant memory between launches.
typedef struct ts_transfer {
    ts_transfer_kind kind;
    uint32_t allocation; // numbered from 0 in the order of allocation
    uint64_t address;    // ALLOCATE
    uint64_t offset, size;
    const uint8_t *bytes;   // `size` of them; NULL at less than full detail
    const uint8_t *written; // a bit per byte, lowest first; NULL if all of them are written
} ts_transfer;

typedef enum ts_ending {
    TS_END_FINISHED,
    TS_END_BUDGET, // too many events
    TS_END_TIME_OUT,
    TS_END_CANCELLED,
    TS_END_DEADLOCK,
    TS_END_ABORTED, // by an assert or a trap
    TS_END_FAULT,   // the device or the simulator could not go on
    TS_END_REFUSED, // the launch never started
    TS_END_CUT_OFF, // the recording stops before the run does
} ts_ending;

typedef struct ts_status {
    ts_ending ending;
    const char *message; // a sentence for the user; "" if it finished
} ts_status;
const char *ts_ending_name(ts_ending ending); // "finished", "time-out"...

typedef enum ts_backend_kind { TS_BACKEND_GPU, TS_BACKEND_SIM } ts_backend_kind;

// Where and how a run was made. No string is NULL.
typedef struct ts_run_info {
    ts_backend_kind backend;
    const char *device; // "NVIDIA H100 80GB HBM3"; "" on the simulator
    const char *driver; // the CUDA version that it serves: "13.0"
    const char *order;  // the simulator's: "gpu-like", "reversed", "random"...
    uint64_t seed;
    const char *title;    // "race-flag:counter", "matmul.cu"
    const char *scenario; // the text of the scenario file, or ""
    const char *variant;
} ts_run_info;

typedef enum ts_host_kind {
    TS_HOST_OUTPUT, // standard output
    TS_HOST_ERROR_OUTPUT,
    TS_HOST_CALL, // a copy or a memset, in words
    TS_HOST_BAD_COPY,
    TS_HOST_BAD_LAUNCH,  // refused; if the session reported it too, right after its launch_end
    TS_HOST_FAILED_CALL, // any other
    TS_HOST_NOTICE,      // tilestep's own words
    TS_HOST_PROGRESS,    // during a launch, once a second
    TS_HOST_UNCHECKED,   // why no check of this run is complete, as a sentence
    TS_HOST_BAD_OPERAND, // a library's call would leave its buffer
    TS_HOST_UNWRITTEN_OPERAND,
    TS_HOST_UNWRITTEN_COPY, // to the host: of nothing but unwritten bytes, or the host used one
    TS_HOST_PARTLY_WRITTEN_COPY,
    TS_HOST_OVERRUN, // of a host buffer, by a copy or by host code
    TS_HOST_OVERLAPPING_COPY,
} ts_host_kind;

// What the host side of a whole program did.
typedef struct ts_host_event {
    ts_host_kind kind;
    uint32_t launches_before; // launches begun before it
    const char *text;
    uint32_t size;
    const char *file; // of the call in host code, or ""
    uint32_t line;
} ts_host_event;

// Takes a run, as it happens or from a recording. Any function may be NULL. A module stays valid
// until run_end returns, a launch until launch_end does, and anything else for its call only.
typedef struct ts_sink {
    void *context;
    void (*run_begin)(void *context, const ts_run_info *info);
    void (*module)(void *context, const ts_module *module);
    void (*transfer)(void *context, const ts_transfer *transfer);
    void (*launch_begin)(void *context, const ts_launch *launch);
    void (*event)(void *context, const ts_event *event);
    void (*launch_end)(void *context, const ts_status *status); // its readbacks follow
    void (*run_end)(void *context, const ts_status *status);
    // Called several times a second during a launch. Returning false cancels the run.
    bool (*tick)(void *context);
    void (*host)(void *context, const ts_host_event *event);
    void (*work)(void *context, const ts_work *work); // between launches
    // Before the events of a launch that was filtered, which are then those of a few blocks.
    void (*summary)(void *context, const ts_summary *summary);
    // A launch that waits for other work is set aside: what follows is between launches, until it
    // is resumed. A recording plays each launch in one piece to a sink that lacks these two.
    void (*set_aside)(void *context, const ts_launch *launch);
    void (*resume)(void *context, const ts_launch *launch);
} ts_sink;

const char *ts_event_kind_name(ts_event_kind kind); // "load", "bad-access"...

#endif
