// Rewrites a program's PTX, as text, so that it calls the probe at its sites.
#ifndef TILESTEP_GPU_INSTRUMENT_H
#define TILESTEP_GPU_INSTRUMENT_H

#include "event/event.h"

// The probe is a module of its own, so that it is optimised even beside a -G kernel.
extern const char ts_probe_module[], ts_probe_declarations[];
extern const char ts_filter_module[], ts_filter_declarations[];

enum { TS_USUAL_REGISTERS = 64 }; // so that a block of 1,024 threads fits

typedef struct ts_instrument_options {
    ts_detail detail;
    bool is_forced, is_held;
    const ts_function *filtered; // the one kernel to keep, with calls to the filter; or NULL
} ts_instrument_options;

typedef struct ts_instrumented {
    ts_buffer ptx;
    uint32_t max_registers; // to assemble it with
    // The variables that the probe needs to know of. A symbol's slot indexes the probe's `bases`
    // and `placements`.
    uint32_t *slots; // per symbol, or TS_NONE
    TS_VECTOR(uint32_t) slot_symbols;
} ts_instrumented;

void ts_instrument(const ts_module *module, const ts_instrument_options *options,
                   ts_instrumented *result);
void ts_instrumented_free(ts_instrumented *instrumented);

// Takes the compiled module, a cubin.
void ts_remove_probe_yields(void *image, size_t size);

#endif
