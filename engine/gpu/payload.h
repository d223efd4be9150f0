// Reads the payload of one of the probe's records.
#ifndef TILESTEP_GPU_PAYLOAD_H
#define TILESTEP_GPU_PAYLOAD_H

#include <string.h>

#include "gpu/decode.h"

enum { WORD_BYTES = sizeof(uint32_t) };

// What is left of a record's payload. Reading past its end yields zeros.
typedef struct payload {
    const uint32_t *next, *end;
} payload;

typedef uint8_t lane_bytes[TS_WARP_SIZE * TS_MAX_ACCESS_BYTES];

static inline uint32_t take_word(payload *words)
{
    return words->next < words->end ? *words->next++ : 0;
}

static inline void take_rows(payload *words, uint32_t mask, uint32_t width, void *lanes)
{
    if (mask == UINT32_MAX && width == WORD_BYTES && words->end - words->next >= TS_WARP_SIZE) {
        memcpy(lanes, words->next, TS_WARP_SIZE * WORD_BYTES);
        words->next += TS_WARP_SIZE;
        return;
    }
    for (uint32_t at = 0; at < width; at += WORD_BYTES) {
        TS_EACH_LANE (lane, mask) {
            uint32_t word = take_word(words);
            memcpy((uint8_t *)lanes + lane * width + at, &word, TS_MIN(width - at, WORD_BYTES));
        }
    }
}

// In decode_access.c. The event has the record's header.
void ts_decode_access(ts_decoder *decoder, enum probe_record_type type, uint32_t split,
                      payload words, ts_event event);
void ts_decode_descriptor(ts_decoder *decoder, payload words, ts_event event);

#endif
