// Sorts a launch's events into tracks, and packs what has gathered as a segment.
#ifndef TILESTEP_TRACE_SEGMENT_WRITER_H
#define TILESTEP_TRACE_SEGMENT_WRITER_H

#include <zstd.h>

#include "trace/format.h"

typedef struct ts_segment_writer ts_segment_writer;

ts_segment_writer *ts_segment_writer_open(void);
void ts_segment_writer_close(ts_segment_writer *writer);
// Returns true once the segment is full.
bool ts_segment_writer_add(ts_segment_writer *writer, const ts_launch *launch,
                           const ts_event *event);
// Appends the payload of a segment chunk and starts afresh. False if there were no events.
bool ts_segment_writer_pack(ts_segment_writer *writer, ZSTD_CCtx *packer, ts_buffer *payload);

// Appends a frame: its unpacked size, its stored size, and the bytes as zstd packs them.
void ts_add_frame(ts_buffer *payload, ZSTD_CCtx *packer, const void *bytes, size_t size);

#endif
