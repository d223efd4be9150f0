// What the probe on the device and the GPU back end on the host agree on. Both C and CUDA.
#ifndef TILESTEP_PROBE_PROTOCOL_H
#define TILESTEP_PROBE_PROTOCOL_H

#include <stdint.h>

// The log is a ring in host memory, so it survives a device fault. Each 64-bit slot holds a 32-bit
// word below the number of its lap, which tells the host that it has arrived without any fence.
enum { PROBE_RING_BITS = 22, PROBE_RING_SLOTS = 1 << PROBE_RING_BITS };

// A record is a header and then a payload. Per-lane data is in rows: word k of every active lane,
// then word k + 1.
enum probe_header { PROBE_SHAPE, PROBE_SITE, PROBE_BLOCK, PROBE_MASK, PROBE_HEADER_WORDS };

// The shape word: type, warp, split (of an access), and length in words.
enum { PROBE_WARP_SHIFT = 3, PROBE_SPLIT_SHIFT = 8, PROBE_LENGTH_SHIFT = 11 };

enum probe_record_type {
    PROBE_RECORD_SITE,       // rows of whatever the site's kind carries
    PROBE_RECORD_ACCESS,     // an address pattern; rows of addresses if listed; rows of values
    PROBE_RECORD_BAD_ACCESS, // the same, without values
    PROBE_RECORD_TEXT,       // one lane's format, then its arguments; strings are NUL-padded
    PROBE_RECORD_PHASE,      // the shared regions, each padded to words; the site is the barrier
    PROBE_RECORD_BLOCK_END,  // likewise
    PROBE_RECORD_MISALIGNED, // as a bad access
};

enum probe_pattern {
    PROBE_BASE_LOW,
    PROBE_BASE_HIGH,
    PROBE_INNER,
    PROBE_OUTER,
    PROBE_PATTERN_WORDS
};
enum { PROBE_ONE_RUN = 5, PROBE_LISTED = 7 }; // splits

enum { PROBE_MAX_STRING = 4096, PROBE_MAX_ARGUMENTS = 32 };
#define PROBE_BAD_STRING 0xffffffffU // in place of a string's first word

enum { PROBE_FILLER = 0xfe }; // TS_FILLER

// An access's flags, above its width in bytes.
enum probe_access_flags {
    PROBE_WIDTH_BITS = 0xff,
    PROBE_WRITES = 1 << 8,
    PROBE_ATOMIC = 1 << 9,
    PROBE_ORDERED = 1 << 10,    // is logged under a lock, so in its real order
    PROBE_VALUES = 1 << 11,     // its values are logged
    PROBE_LOGS_LATER = 1 << 12, // is logged after it is made
    PROBE_LOGS_STACK = 1 << 13,
    PROBE_UNLOGGED = 1 << 14,    // is only checked
    PROBE_PIECE = 1 << 15,       // of a matrix: however wide, it need only be aligned to 16 bytes
    PROBE_MISALIGNED = 1 << 16,  // by a rule of its instruction
    PROBE_MAY_SIGNAL = 1 << 17,  // volatile, atomic, acquire or release, logged or not
    PROBE_LOGS_FILLED = 1 << 24, // is logged on the stack if it finds PROBE_FILLER there
    PROBE_PIECE_SHIFT = 25,      // from here on, if not 0: all that it need be aligned to
};

// A block's rank in its cluster stands in the addresses of its shared memory, from this bit on.
enum { PROBE_RANK_SHIFT = 24 };

// A wait's bits, as ts_wait_bits.
enum { PROBE_WAIT_FAILED = 2 };

#define PROBE_BAD_COPY 0x80000000U // above the bytes that a bulk copy signals

enum probe_shuffle { PROBE_NO_SHUFFLE, PROBE_INDEX, PROBE_UP, PROBE_DOWN, PROBE_BUTTERFLY };

// Why the probe ended a kernel by itself.
enum probe_failure {
    PROBE_NO_FAILURE,
    PROBE_HOST_SILENT,
    PROBE_LOCK_STUCK,
    PROBE_TURN_NEVER_CAME,
    PROBE_LEFT_SCHEDULE,
    PROBE_UNKNOWN_TENSOR_MAP,
};

typedef struct probe_range {
    uint64_t address, size; // an address of 0 stands for a range that is not known
    uint64_t writable_size;
} probe_range;

typedef struct probe_lock {
    uint32_t next_ticket, serving;
} probe_lock;

typedef struct probe_block {
    probe_lock lock; // for ordered accesses to its shared memory
    uint32_t exited, has_copier, phase;
} probe_block;

typedef struct probe_turn {
    uint32_t site, after; // goes when `after` lanes have had their turns
} probe_turn;

typedef struct probe_thread {
    uint32_t next_turn, end_turn;
} probe_thread;

// In host memory.
typedef struct probe_mailbox {
    uint64_t limit; // the ring has room below this position
    uint32_t heartbeat;
    uint32_t is_running; // the answer to `is_asked`
    uint32_t is_polling; // a warp keeps finding the same value in a flag
    uint64_t parked_at;  // 1 plus the log's head, once a thread has heeded `is_set_aside`
    uint32_t failure, failed_block, failed_thread, failed_site;
    uint32_t bits[2]; // 0 and 1, for the host to copy to the control's flags
} probe_mailbox;

// Launches of one module that run side by side each need a control. The size of its dynamic shared
// memory is all that any function can ask of its own launch, so that chooses, modulo this.
enum { PROBE_CONTROLS = 16 };

// An element of the device variable __tilestep. Device pointers are kept as numbers, for the host's
// sake.
typedef struct probe_control {
    // Fixed during a launch.
    uint64_t ring, mailbox;
    uint64_t ranges;        // every region, by address
    uint64_t shared_ranges; // in the order of the shared image
    uint64_t bases;         // one range per variable that an access is known to derive from
    uint64_t blocks;
    uint64_t placements; // if set, the kernel only writes its variables' addresses there
    uint64_t chosen;     // if set, a byte for each block: whether it runs
    uint64_t workspace;
    uint64_t heap, heap_size, heap_state; // the last points to a ts_heap
    uint64_t shared_window;               // the generic address of rank 0's shared address 0
    uint64_t turns, threads;              // of a forced schedule
    uint64_t phases_allowed;              // of a held launch: a count per block, in host memory
    uint32_t range_count, shared_range_count;
    uint32_t first_traced, traced_count;
    uint32_t first_skipped, skipped_count; // blocks that do not run; the range may wrap round
    uint32_t cluster_x, cluster_y, cluster_z, cluster_size; // 1 with no clusters
    uint32_t launch_number;

    // What threads contend for, each on a cache line of its own.
    uint64_t before_head[16], head;
    uint64_t before_limit[15], limit; // the mailbox's, as last fetched
    uint32_t stop, is_asked;          // whether any thread still runs
    uint32_t counts_polls, is_set_aside;
    uint32_t turns_done;
    uint64_t before_fetch[15], latest_fetch; // of the limit, in pauses
    uint64_t before_lock[15];
    probe_lock lock; // for ordered accesses to global memory
    probe_lock heap_lock;
} probe_control;

#endif
