// The stops of the lesson on screen.
#ifndef EXPLORER_STOPS_H
#define EXPLORER_STOPS_H

#include "explorer/features/features.h"

typedef struct stop_list {
    const ts_lesson_stop *items;
    size_t count;
} stop_list;

stop_list stops_of(explorer *app);                 // none until the run has ended
const ts_lesson_stop *current_stop(explorer *app); // NULL unless the view is at its moment
bool narrates_overlay(explorer *app);              // that stop has opened the page on screen
void show_stop(explorer *app, size_t index, bool answered);
// Reveals an answer or shows the next stop; or the reverse. False if there is no more that way.
bool advance_lesson(explorer *app, int direction);
// These append: what the narration has just said, and "scan:in-place 2/4", with "answer" if so.
void stop_words(explorer *app, ts_buffer *text);
void stop_label(explorer *app, ts_buffer *text);

#endif
