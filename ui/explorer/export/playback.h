// Plays a walk-through, a lesson or a plain run, frame by frame, for the formats that hold many.
#ifndef EXPLORER_PLAYBACK_H
#define EXPLORER_PLAYBACK_H

#include "explorer/walk/script.h"

typedef struct played_frame {
    const canvas *page;
    double time;
    const char *marker; // "" unless it is a place to skip to
    const char *anchor; // names it within its run: "2", "2-answer"
    const char *words;  // what the narration says; may be ""
} played_frame;

typedef struct playback {
    int width, height;
    bool (*show)(void *context, const played_frame *frame); // false ends the playback
    void *context;
    double time; // it goes on from run to run
} playback;

void play_walk(playback *player, explorer *app, const script *walk);
void play_stops(playback *player, explorer *app);
// The first traced block of each launch, by phases, or by lines if it has no barrier. False if
// there was more than `most` frames' worth.
bool play_phases(playback *player, explorer *app, size_t most);

#endif
