// The action table, and a seeded storm of its keys, of clicks and of resizes, with no terminal.
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "explorer/features/features.h"
#include "explorers.h"
#include "testing.h"

enum { STORM_EVENTS = 1000 };

// These start processes or write files.
static const char *const spared_keys[] = {"q", "e", "E", "R", "r",   "S",
                                          "O", "x", "X", "H", "C-c", "C-e"};

static bool is_unconditional(const action *row)
{
    return row->keys && !row->when && !row->only_in;
}

static void no_key_is_lost_to_another_action(void **state)
{
    (void)state;
    ts_names seen = {0};
    for (size_t i = 0; i < feature_count; i++)
        for (size_t j = 0; j < features[i]->action_count; j++) {
            const action *row = &features[i]->actions[j];
            assert_non_null(row->run);
            for (const char *key = is_unconditional(row) ? row->keys : ""; *key;) {
                size_t length = strcspn(key, " ");
                if (ts_names_get(&seen, key, length) != TS_NONE)
                    fail_msg("%s can never have the key %.*s", row->name, (int)length, key);
                ts_names_set(&seen, key, length, 0);
                key += length + (key[length] == ' ');
            }
        }
    ts_names_free(&seen);
}

static void the_view_alone_decides_the_screen(void **state)
{
    (void)state;
    static const char *const moves[] = {"next-phase", "next-pane", "down", "next-line", "next-pane",
                                        "next-pane",  "down",      "down", "right",     "hex"};
    explorer *walked = open_lesson("race-flag", (ts_target_options){0}),
             *jumped = open_lesson("race-flag", (ts_target_options){0});
    for (size_t i = 0; i < TS_COUNT(moves); i++) {
        explorer_draw(walked, 200, 60);
        assert_true(explorer_do(walked, moves[i]));
    }
    if (walked->run->origin.is_live && run_record(walked->run)->info.backend == TS_BACKEND_GPU) {
        explorer_add_run(jumped, walked->run->recording, 0, false);
        jumped->runs.items[1]->origin = walked->run->origin;
    }
    view_state view = walked->view;
    view.run = (uint32_t)jumped->runs.count - 1;
    explorer_set_view(jumped, view);
    ts_buffer_clear(&jumped->message);
    char *expected = screen_text(walked, 80, 24), *actual = screen_text(jumped, 80, 24);
    assert_string_equal(actual, expected);
    free(expected);
    free(actual);
    explorer_free(jumped);
    explorer_free(walked);
}

// Copies a lesson's recording, and does not end until it is cancelled.
static bool copy_and_linger(void *target, int descriptor, const volatile sig_atomic_t *cancel,
                            ts_run *run, ts_error *error)
{
    ts_run_spec spec = ts_run_spec_of(target, cancel);
    spec.descriptor = descriptor;
    bool copied = ts_make_run(&spec, run, error);
    while (copied && !*cancel)
        poll(NULL, 0, 1);
    return copied;
}

static ts_worker *start_lingering(explorer *app, held_run *run, ts_error *error)
{
    (void)app;
    return ts_worker_start_task(copy_and_linger, run->target, &run->recording, error);
}

static void a_lesson_opens_only_once_it_is_whole(void **state)
{
    (void)state;
    explorer *app = explorer_new(&(explorer_options){0});
    explorer_start_with(app, lesson_target("two-block-sync", (ts_target_options){0}),
                        start_lingering);
    held_run *run = working_run(app);
    while (!ts_recording_run_count(run->recording) || !run_record(run)->launch_count) {
        poll(NULL, 0, 1);
        workers_feature.wake(app);
        assert_non_null(working_run(app));
    }
    assert_null(app->timeline);
    assert_true(explorer_do(app, "cancel"));
    explorer_wait(app);
    assert_non_null(run_lesson(app->run));
    explorer_free(app);
}

static void a_view_from_a_stranger_is_put_right(void **state)
{
    (void)state;
    explorer *app = open_lesson("two-block-sync", (ts_target_options){0});
    const uint32_t far = INT32_MAX;
    view_state wild = {.run = far,
                       .launch = far,
                       .step = far,
                       .block = far,
                       .thread = far,
                       .region = far,
                       .offset = far,
                       .variable = {far, far},
                       .colour = {0, far},
                       .line = {0, far},
                       .pan = far,
                       .stop = far,
                       .row = far};
    explorer_set_view(app, wild);
    assert_int_equal(app->view.step, ts_timeline_last_step(app->timeline));
    assert_int_equal(app->view.block, 0);
    assert_int_equal(app->view.region, TS_NONE);
    char *text = screen_text(app, 80, 24);
    assert_contains(text, "Memory");
    free(text);
    explorer_free(app);
}

static void an_order_that_the_log_cannot_prove_is_called_unknown(void **state)
{
    (void)state;
    explorer *app =
        open_lesson("scenarios/recordings/race-flag.counter.tstep", (ts_target_options){0});
    int unknown = 0;
    for (uint64_t step = 1; step <= ts_timeline_last_step(app->timeline); step++) {
        explorer_go(app, step);
        char *text = screen_text(app, 80, 24);
        assert_contains(text, " recording ");
        bool says_so = strstr(text, " unknown\n") != NULL;
        assert_int_equal(says_so, ts_timeline_unordered_with(app->timeline, step) != TS_NO_STEP);
        unknown += says_so;
        free(text);
    }
    assert_true(unknown > 0);
    explorer_free(app);
}

static input_event random_key(unsigned *seed)
{
    input_event event = {.kind = INPUT_KEY};
    while (!event.key[0]) {
        const feature *owner = features[(size_t)rand_r(seed) % feature_count];
        const char *keys = owner->action_count
                               ? owner->actions[(size_t)rand_r(seed) % owner->action_count].keys
                               : NULL;
        snprintf(event.key, sizeof event.key, "%.*s", keys ? (int)strcspn(keys, " ") : 0,
                 keys ? keys : "");
        for (size_t i = 0; i < TS_COUNT(spared_keys); i++)
            if (strcmp(event.key, spared_keys[i]) == 0)
                event.key[0] = '\0';
    }
    if (strlen(event.key) == 1)
        event.typed[0] = event.key[0];
    return event;
}

static void blow(explorer *app, unsigned seed)
{
    static const int widths[] = {1, 2, 9, 30, 56, 80, 80, 121, 200};
    static const int heights[] = {1, 2, 4, 9, 15, 24, 24, 60};
    int width = 80, height = 24;
    for (int i = 0; i < STORM_EVENTS; i++) {
        int roll = rand_r(&seed) % 100;
        if (roll < 5) {
            width = widths[(size_t)rand_r(&seed) % TS_COUNT(widths)];
            height = heights[(size_t)rand_r(&seed) % TS_COUNT(heights)];
        }
        explorer_draw(app, width, height);
        input_event event = random_key(&seed);
        if (roll >= 90)
            event = (input_event){INPUT_KEY, .key = "Escape"};
        else if (roll >= 65 && height > 1) // the bottom bar has the spared keys too
            event = (input_event){INPUT_CLICK + rand_r(&seed) % 4, .x = rand_r(&seed) % (width + 2),
                                  .y = rand_r(&seed) % (height - 1)};
        explorer_input(app, &event);
        explorer_wait(app);
        assert_true(!app->timeline || app->view.step <= ts_timeline_last_step(app->timeline));
        assert_true(!app->timeline || app->view.thread < block_threads(app));
    }
}

// Targets on the command line take the place of the usual lessons.
static void a_storm_leaves_it_working(void **state)
{
    static const char *const lessons[] = {"race-flag",       "divergent-barrier",
                                          "scatter-overlap", "two-block-sync:two-launches",
                                          "float-atomics",   NULL};
    const char *const *given = *state, *const *targets = *given ? given : lessons;
    for (unsigned i = 0; targets[i]; i++) {
        explorer *app = open_lesson(targets[i], (ts_target_options){0});
        blow(app, i + 1);
        app->prompt.action = NULL;
        explorer_show_overlay(app, NULL);
        assert_true(explorer_do(app, "help"));
        char *text = screen_text(app, 80, 24);
        assert_contains(text, "Help");
        free(text);
        explorer_free(app);
    }
}

int main(int count, char **arguments)
{
    (void)count;
    canvas_set_locale();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_key_is_lost_to_another_action),
        cmocka_unit_test(the_view_alone_decides_the_screen),
        cmocka_unit_test(a_lesson_opens_only_once_it_is_whole),
        cmocka_unit_test(a_view_from_a_stranger_is_put_right),
        cmocka_unit_test(an_order_that_the_log_cannot_prove_is_called_unknown),
        cmocka_unit_test_prestate(a_storm_leaves_it_working, arguments + 1),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
