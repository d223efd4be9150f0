// What a run reports so that faults within one thread can be found: an index that leaves its row,
// a value that was never written, a reference to a frame that has gone, an unknown instruction.
#ifndef TILESTEP_PTX_WATCH_H
#define TILESTEP_PTX_WATCH_H

#include "types/type.h"

// ENTER fills the variables that start unwritten with this byte. It makes a huge number or a NaN.
#define TS_FILLER 0xfe

// When an access that lands on the stack is reported, even at TS_DETAIL_CHECK.
typedef enum ts_stack_watch {
    TS_STACK_UNWATCHED,
    // Where it finds TS_FILLER in its one byte, or in both of any aligned pair. A variable's
    // reports so end once it is written.
    TS_STACK_IF_FILLED,
    TS_STACK_ALWAYS,
    // Always too, since it may reach in its own frame:
    TS_STACK_ENDED,     // a variable whose scope has ended
    TS_STACK_TEMPORARY, // or also an earlier statement's temporary
} ts_stack_watch;

// The most that code makes of a value.
typedef enum ts_value_use {
    TS_USE_NONE,
    TS_USE_PASSED,   // on, to code that may well ignore it
    TS_USE_COPIED,   // out of the function's frame, together with its neighbours
    TS_USE_STORED,   // outside the function's frame
    TS_USE_COMPUTED, // with, or made an address or a condition
} ts_value_use;

// Recordings store these numbers: add to the end only.
typedef enum ts_watch_kind {
    TS_WATCH_UNKNOWN,    // an instruction whose effects are not known
    TS_WATCH_INDEX,      // into `array`, which is part of something larger
    TS_WATCH_SCOPE,      // an access to a variable after its scope has ended
    TS_WATCH_USE,        // of `slot`
    TS_WATCH_SET,        // of `slot`, to a value or to that of `copied_slot`
    TS_WATCH_NEVER_SET,  // the line of a use that the compiler folded away
    TS_WATCH_GAP,        // fills a gap in the frame, and reports nothing
    TS_WATCH_REFILL,     // fills a variable that a loop declares anew
    TS_WATCH_UNSET,      // the same for `slot`
    TS_WATCH_HANDED,     // a register that may point into the frame leaves for another thread
    TS_WATCH_GROUP_COPY, // a register tells of a step in an OpenCL work-group's copy or wait
    // A wgmma's results, known by the first of its registers, which is in `slot`:
    TS_WATCH_ACCUMULATOR_USE,  // of one of those registers
    TS_WATCH_ACCUMULATOR_KEPT, // the first or last is stored at a register plus `constant_index`
    TS_WATCH_ACCUMULATOR_LOAD, // a float that will be used is loaded from such an address
} ts_watch_kind;

// What a WATCH site is for. A function's slots number its registers that may be read unwritten.
typedef struct ts_watch {
    ts_watch_kind kind;
    uint32_t instruction;
    // The index or the slot's register; TS_NONE for a constant index. With that, it tells an
    // instruction's watches apart, so one that fills has an offset in the frame here.
    uint32_t source_register;
    const char *name; // of the array or the variable; NULL if that is not known

    const ts_type *array;
    int64_t constant_index;
    bool is_row, is_field; // neither, if it is all that a reference refers to
    bool is_first_row;     // by a constant, as code that means to run through all rows has it

    uint32_t filled_offset, filled_size; // in the frame

    uint32_t slot, copied_slot; // the second may be TS_NONE
    uint32_t group_slot;        // the first in its group
    uint32_t group; // of slots that are copied to each other; numbered across the module
    ts_value_use use;
} ts_watch;

#endif
