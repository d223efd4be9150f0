// Turns the probe's records into events.
#ifndef TILESTEP_GPU_DECODE_H
#define TILESTEP_GPU_DECODE_H

#include "event/backend.h"
#include "gpu/ring.h"

#define TS_REGION_UNASKED (TS_REGION_LOCAL - 1)

typedef struct ts_decoder {
    const ts_launch *launch;
    const ts_reporter *reporter;
    struct ts_block_progress **blocks; // per traced block, while it runs
    uint32_t *phases;                  // per traced block: how many have ended
    uint32_t *symbol_regions;          // as far as looked up
    uint64_t shared_window;
    uint64_t progress; // counts the events that are more than a turn of a polling loop
    uint64_t deeds;    // counts the events that a loop round a flag does not have
    uint8_t *image;
    ts_buffer text;
    bool is_over;     // no further record counts
    ts_status status; // if a record ended the launch
    ts_error message;
} ts_decoder;

void ts_decoder_open(ts_decoder *decoder, const ts_launch *launch, const ts_reporter *reporter);
void ts_decode(ts_decoder *decoder, const uint32_t *record);
void ts_decoder_close(ts_decoder *decoder);

// The generic address of shared address 0, in a block of rank 0. It is 0 with no shared memory.
uint64_t ts_shared_window(const ts_launch *launch);

// In blocks.c. The device logs arrivals and exits, from which these work out when barriers open.
void ts_report(ts_decoder *decoder, ts_event *event);
void ts_report_readback(ts_decoder *decoder, ts_event *event);
uint32_t ts_find_waiting_block(const ts_decoder *decoder); // all its threads wait; or TS_NONE

#endif
