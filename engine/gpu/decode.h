// Turns the probe's records into events.
#ifndef TILESTEP_GPU_DECODE_H
#define TILESTEP_GPU_DECODE_H

#include "event/backend.h"
#include "gpu/ring.h"

typedef struct ts_decoder {
    const ts_launch *launch;
    const ts_reporter *reporter;
    struct ts_block_progress **blocks; // per traced block, while it runs
    uint32_t *phases;                  // per traced block: how many have ended
    uint32_t *symbol_regions;          // the region plus 2, as far as looked up
    uint8_t *image;
    ts_buffer text;
    bool is_over;     // no further record counts
    ts_status status; // if a record ended the launch
    ts_error message;
} ts_decoder;

void ts_decoder_open(ts_decoder *decoder, const ts_launch *launch, const ts_reporter *reporter);
void ts_decode(ts_decoder *decoder, const uint32_t *record);
void ts_decoder_close(ts_decoder *decoder);

// In blocks.c. The device logs arrivals and exits, from which these work out when barriers open.
void ts_report(ts_decoder *decoder, ts_event *event);
void ts_report_readback(ts_decoder *decoder, ts_event *event);
uint32_t ts_find_waiting_block(const ts_decoder *decoder); // all its threads wait; or TS_NONE

#endif
