// A walk-through as it is read from a recording: scenes, each with its time.
#ifndef EXPLORER_SCRIPT_H
#define EXPLORER_SCRIPT_H

#include "explorer/walk/scene.h"

#define LAST_SCENE_SECONDS 2.0 // at least

typedef struct script_line {
    double time;
    uint32_t offset, size; // in the text
    bool is_marked;        // a stop, an answer or a note: a place to skip to
} script_line;

// Zeroed it is empty.
typedef struct script {
    ts_buffer text;
    TS_VECTOR(script_line) lines;
    TS_VECTOR(uint32_t) changes[MAX_SCENE_PARTS]; // the lines that hold each part
    double seconds;
    ts_error flaw; // why it stops early, or why there is none
} script;

// Reads as far as it is sound. False if that is no scene at all: with no flaw, there is none.
bool script_read(script *walk, ts_recording *recording);
void script_free(script *walk);

size_t script_line_at(const script *walk, double time); // the one on screen then
void script_show(explorer *app, const script *walk, size_t line);
void script_marker(const script *walk, size_t line, ts_buffer *label); // appends it

#endif
