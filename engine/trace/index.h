// What the parts of the index share while they read a chunk.
#ifndef TILESTEP_TRACE_INDEX_H
#define TILESTEP_TRACE_INDEX_H

#include "trace/store.h"

typedef struct ts_chunk_reader {
    ts_recording *recording;
    ts_stored_run *run; // the one that is still open, or NULL
    ts_scanner fields;
    const uint8_t *payload;
    uint64_t checksum;
} ts_chunk_reader;

// Zeroed memory that lasts as long as the recording. Past the memory limit it fails the reader.
void *ts_index_alloc(ts_chunk_reader *reader, size_t count, size_t size);
const char *ts_take_text(ts_chunk_reader *reader);
ts_frame ts_take_frame(ts_chunk_reader *reader, uint64_t largest);

bool ts_index_module(ts_chunk_reader *reader);
bool ts_index_launch(ts_chunk_reader *reader);
bool ts_index_set_aside(ts_chunk_reader *reader);
bool ts_index_resume(ts_chunk_reader *reader);
bool ts_index_segment(ts_chunk_reader *reader);
bool ts_index_work(ts_chunk_reader *reader);
bool ts_index_summary(ts_chunk_reader *reader);

#endif
