// Frames as one HTML file that plays them, with no network.
#ifndef EXPLORER_PAGE_H
#define EXPLORER_PAGE_H

#include "explorer/export/playback.h"

// Set `palette`, and zero the rest. The buffers hold the items of JSON arrays.
typedef struct web_page {
    const theme *palette;
    ts_buffer looks, rows, frames, chapters;
    ts_names known; // looks and rows by their JSON, so that each is stored once
    uint32_t look_count, row_count, frame_count;
    ts_arena arena;
} web_page;

// The frames that follow belong to it. Links are "#NAME/ANCHOR".
void page_chapter(web_page *page, const char *name, const char *lesson, const char *title);
void page_frame(web_page *page, const played_frame *frame);
size_t page_size(const web_page *page);
void page_end(web_page *page, const char *title, double seconds, ts_buffer *html); // frees it

#endif
