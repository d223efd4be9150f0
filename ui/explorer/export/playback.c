#include "explorer/export/playback.h"

#include <inttypes.h>
#include <stdlib.h>

#include "explorer/features/stops.h"

// How long a frame stays when nobody has timed it.
#define LOOKING_SECONDS 2.5
#define LETTERS_PER_SECOND 18.0
#define THINKING_SECONDS 3.0
#define PHASE_SECONDS 1.0

typedef struct captions {
    ts_buffer marker, anchor, words;
} captions;

// Frees the captions.
static bool show(playback *player, explorer *app, double time, captions texts)
{
    explorer_draw(app, player->width, player->height);
    bool goes_on =
        player->show(player->context,
                     &(played_frame){&app->page, time, ts_buffer_text(&texts.marker),
                                     ts_buffer_text(&texts.anchor), ts_buffer_text(&texts.words)});
    free(texts.marker.data);
    free(texts.anchor.data);
    free(texts.words.data);
    return goes_on;
}

void play_walk(playback *player, explorer *app, const script *walk)
{
    bool goes_on = true;
    for (size_t i = 0; goes_on && i < walk->lines.count; i++) {
        captions texts = {0};
        script_show(app, walk, i);
        if (walk->lines.items[i].is_marked)
            script_marker(walk, i, &texts.marker);
        if (current_stop(app))
            stop_words(app, &texts.words);
        ts_buffer_printf(&texts.anchor, "%zu", i);
        goes_on = show(player, app, player->time + walk->lines.items[i].time, texts);
    }
    player->time += walk->seconds;
}

void play_stops(playback *player, explorer *app)
{
    bool goes_on;
    do {
        captions texts = {0};
        const ts_lesson_stop *stop = current_stop(app);
        bool is_answer = app->view.answered;
        if (stop && !is_answer)
            stop_label(app, &texts.marker);
        ts_buffer_printf(&texts.anchor, "%u%s", stop ? app->view.stop + 1 : 0,
                         is_answer ? "-answer" : "");
        stop_words(app, &texts.words);
        double seconds = LOOKING_SECONDS + (double)texts.words.size / LETTERS_PER_SECOND +
                         (stop && stop->ask && !is_answer ? THINKING_SECONDS : 0);
        goes_on = show(player, app, player->time, texts);
        player->time += seconds;
    } while (goes_on && advance_lesson(app, FORWARDS));
}

static bool show_step(playback *player, explorer *app)
{
    captions texts = {0};
    ts_buffer_printf(&texts.anchor, "%u-%" PRIu64, app->view.launch + 1, app->view.step);
    bool goes_on = show(player, app, player->time, texts);
    player->time += PHASE_SECONDS;
    return goes_on;
}

// TS_NO_STEP once the block has no more of them.
static uint64_t next_moment(explorer *app)
{
    ts_block_span span = ts_timeline_block(app->timeline, app->launch->first_traced);
    for (uint32_t i = 0; span.phase_count > 1 && i < span.phase_count; i++)
        if (span.phase_ends[i] > app->view.step)
            return span.phase_ends[i];
    ts_search lines = {false, app->launch->first_traced, 0, KIND(LINE)};
    return ts_timeline_find(app->timeline, app->view.step, &lines);
}

bool play_phases(playback *player, explorer *app, size_t most)
{
    const ts_recorded_run *record = run_record(app->run);
    for (uint32_t launch = 0; launch < record->launch_count; launch++) {
        if (!record->launches[launch]->launch.traced_count)
            continue;
        explorer_show_launch(app, app->view.run, launch);
        for (bool is_last = false; !is_last; explorer_go(app, next_moment(app))) {
            if (!most-- || !show_step(player, app))
                return false;
            is_last = app->view.step == ts_timeline_last_step(app->timeline);
        }
    }
    return true;
}
