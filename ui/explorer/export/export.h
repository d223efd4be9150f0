// What the explorer would show, as a file, with no terminal.
#ifndef EXPLORER_EXPORT_H
#define EXPLORER_EXPORT_H

#include "explorer/explorer.h"

typedef enum export_format { EXPORT_TEXT, EXPORT_SVG, EXPORT_CAST, EXPORT_HTML } export_format;

typedef enum moment_kind {
    MOMENT_KEY, // the lesson's key stop, or else the end of the run
    MOMENT_STOP,
    MOMENT_STEP,
    MOMENT_TIME, // of the walk-through
} moment_kind;

typedef struct export_options {
    explorer_options view;     // less its target
    ts_target *const *targets; // played one after another; a moment is of the first
    size_t target_count;
    export_format format;
    int width, height;
    moment_kind moment;
    uint64_t number; // of the stop, from 0, or the step
    uint32_t launch; // of the step, from 0
    double seconds;
    bool answered;    // a stop's question
    const char *pane; // to fill the picture with, or NULL
    bool of_stops;    // play the lesson, even if there is a walk-through
} export_options;

static inline bool export_plays(const export_options *options)
{
    return options->format == EXPORT_CAST || options->format == EXPORT_HTML;
}

// Even when it succeeds, `warning` may say what the user should know.
bool explorer_export(const export_options *options, ts_buffer *output, ts_error *warning,
                     ts_error *error);
// A page that links to LESSON.html for each lesson among the targets.
void export_index(const export_options *options, ts_buffer *html);

#endif
