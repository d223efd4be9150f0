// The stated limits. Input past one is refused with a message that names it.
#ifndef TILESTEP_BASE_BOUNDS_H
#define TILESTEP_BASE_BOUNDS_H

#define TS_MIB (1024ULL * 1024)

#define TS_WARP_SIZE 32
#define TS_MAX_BLOCK_THREADS 1024
#define TS_MAX_BLOCK_WARPS (TS_MAX_BLOCK_THREADS / TS_WARP_SIZE)
#define TS_MAX_CLUSTER_BLOCKS 16
#define TS_MAX_BARRIERS 16
#define TS_MAX_BLOCKS 0x7fffffffULL
#define TS_MAX_TRACED_BLOCKS (1024U * 1024)
#define TS_MAX_SHARED_BYTES (227U * 1024)
#define TS_MAX_LOCAL_BYTES (512U * 1024)
#define TS_MAX_PARAMETER_BYTES 32764U
#define TS_MAX_ALLOCATION_BYTES (4096 * TS_MIB)
#define TS_MAX_REGIONS 65535U
#define TS_MAX_ACCESS_BYTES 32 // per lane
#define TS_MAX_LAG 15          // newer writes to a cell that a simulated access can miss
#define TS_LAG_PROMISED 16     // in place of a lag: a read of a write that comes later
#define TS_MAX_CALL_DEPTH 1024
#define TS_MAX_SOURCE_BYTES (16 * TS_MIB)
#define TS_MAX_PTX_BYTES (256 * TS_MIB)
#define TS_MAX_MODULE_COST (2048 * TS_MIB) // bytes taken, or gone over again, in reading one PTX
#define TS_MAX_SOURCE_FILES 2048U
#define TS_MAX_NESTING 64 // of braces in PTX, and of types and scopes in its debug information
#define TS_MAX_PRINTF_ARGUMENTS 32
#define TS_MAX_PRINTF_STRING 4096         // a format, or one %s argument
#define TS_MAX_LAUNCH_EVENTS (1ULL << 32) // in a recording
#define TS_MAX_RECORDING_BYTES (64 * 1024 * TS_MIB)
#define TS_MAX_RECORDING_MEMORY (3072 * TS_MIB) // its programs, index and attachments
#define TS_MAX_STATE_BYTES (1024 * TS_MIB) // of one block, or of what a launch wrote or printed
#define TS_MAX_HISTORY (1024U * 1024)      // accesses listed for one cell
#define TS_DEVICE_HEAP_BYTES (8 * TS_MIB)

#endif
