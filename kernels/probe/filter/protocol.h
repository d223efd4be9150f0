// What the filter on the device and its host side agree on. Both C and CUDA.
#ifndef TILESTEP_PROBE_FILTER_PROTOCOL_H
#define TILESTEP_PROBE_FILTER_PROTOCOL_H

#include "event/filter_cell.h"

// An access's flags are ts_touch_flags, these, and its width in bytes from FILTER_WIDTH_SHIFT on.
enum filter_flags {
    FILTER_IS_ATOMIC = 1 << 9,
    FILTER_HAS_LINE = 1 << 10,      // otherwise its origin is the call into the library
    FILTER_WATCHES_STACK = 1 << 12, // an access that must not land on the stack at all
    FILTER_IS_MISALIGNED = 1 << 13, // by a rule of its instruction
    FILTER_IS_PIECE = 1 << 14,      // of a matrix: it need only be aligned to 16 bytes
    FILTER_WIDTH_SHIFT = 16,
};

enum filter_meeting { FILTER_AT_COLLECTIVE, FILTER_AT_SYNCWARP, FILTER_AT_BARRIER };

// What a region has been prepared for. An access that needs more is skipped, and says so.
enum filter_need {
    FILTER_NEEDS_READING = 1,
    FILTER_NEEDS_WRITING = 2,
    FILTER_NEEDS_CELLS_OF_1 = 4, // and so on up, by powers of two
    // What has been done to it:
    FILTER_WAS_READ = 1 << 8,
    FILTER_WAS_WRITTEN = 1 << 9,
    FILTER_WAS_STORED_TO = 1 << 10, // other than by an atomic that orders itself across blocks
};

enum filter_space { FILTER_GLOBAL, FILTER_SHARED, FILTER_CONSTANT };

enum {
    FILTER_SITE_BITS = 20,
    FILTER_PENDING_COPIES = 128, // of one thread
    FILTER_SMALLEST_GLOBAL_CELL = 2,
};

typedef struct filter_region {
    uint64_t address, size;
    uint64_t cells; // their address, or their offset in a block's state; 0 if it may not be written
    // A bit per byte. `written` is from before the launch, and 0 if all were.
    uint64_t loaded, stored, written;
    uint32_t cell_shift, space;
    uint32_t index; // among the launch's regions
    uint32_t unused;
} filter_region;

// Requests of one site and origin that cost the same, or else the first doubt about them.
typedef union filter_key {
    uint64_t bits;
    struct {
        uint64_t site : FILTER_SITE_BITS, origin : FILTER_SITE_BITS;
        uint64_t space : 2; // plus 1; 0 for a doubt, which then stands in `spent`
        uint64_t last_lane : 5, contended : 5;
        uint64_t spent : 6, needed : 6; // passes or sectors
    } of;
} filter_key;

typedef struct filter_tally {
    filter_key key;
    uint64_t count;
    // The first of them. A doubt has the other block in place of the region.
    uint32_t block, thread : 10, region : 22;
    uint64_t offset;
} filter_tally;

// The constant __tilestep_filter. Device pointers are kept as numbers, for the host's sake.
typedef struct filter_control {
    uint64_t regions; // by address
    uint64_t bases;   // per slot: its region's place among them, or UINT32_MAX
    uint64_t needs;   // per region of the launch
    uint64_t doubts;  // per block: nonzero if it has one that is more than a sum
    uint64_t tallies;
    uint64_t states, states_taken; // for the blocks that run at once
    uint64_t state_size;
    uint64_t addresses; // per slot: where a global variable is in the module that owns it
    uint32_t region_count, tally_mask, tally_copies;
    uint32_t processors, states_per_processor;
    uint32_t thread_stride; // the block's threads, in whole warps
} filter_control;

// A block's state is this, then each of filter_row for all its threads, then its shared cells.
typedef struct filter_block {
    uint64_t barrier_trail; // of the first thread to exit
    uint32_t exited, index;
    uint64_t padding[14];
} filter_block;

enum filter_row {
    FILTER_ROW_CLOCK,
    FILTER_ROW_CALLER,
    FILTER_ROW_WARP_TRAIL,
    FILTER_ROW_BARRIER_TRAIL,
    FILTER_ROW_COPIES, // and so many more as may be pending, in a kernel that has any
};

#endif
