// Driving in the explorer, with no terminal: taking over, undo, and every lesson's challenge.
#include <stdlib.h>
#include <string.h>

#include "explorer/features/schedules.h"
#include "explorer/features/stops.h"
#include "explorers.h"
#include "testing.h"
#include "trace/scratch.h"

// The keys that a student would press after `d`. A number repeats the key after it, `j` and `k` are
// the arrows, and `>` is Tab.
static const struct {
    const char *title, *keys;
} solutions[] = {
    {"divergent-barrier:racy-count", "3ajb"},
    {"fences:no-fence", "oa"},
    {"fences:writer-only", "oa"},
    {"float-atomics:clear-inside", ">>jbb"},
    {"histogram:racy", "b14jb"},
    {"last-block:highest-index", "3jb"},
    {"matmul:no-first-barrier", "b"},
    {"matmul:no-second-barrier", "b"},
    {"race-flag:counter", "b"},
    {"race-flag:no-barrier", ">b"},
    {"reduction:volatile-warp", "b"},
    {"scan:in-place", "jb"},
    {"scatter-overlap:whole-vector", "b"},
    {"spin-lock:no-fence", "bjaoa"},
    {"spin-lock:test-then-set", "b"},
    {"stencil:no-barrier", "b"},
    {"two-block-sync:one-kernel", ">>b"},
};

static void press(explorer *app, const char *keys)
{
    while (*keys) {
        char *key;
        long count = strtol(keys, &key, 10);
        input_event event = {.kind = INPUT_KEY, .key = {*key}};
        if (*key == '>')
            strcpy(event.key, "Tab");
        for (count = key == keys ? 1 : count; count; count--)
            explorer_input(app, &event);
        keys = key + 1;
    }
}

static bool shows(explorer *app, const char *words)
{
    char *small = screen_text(app, 80, 24), *large = screen_text(app, 160, 48);
    bool is_shown = strstr(small, words) && strstr(large, words);
    free(small);
    free(large);
    return is_shown;
}

static bool solve(explorer *app)
{
    const char *title = run_record(app->run)->info.title, *keys = NULL;
    for (size_t i = 0; i < TS_COUNT(solutions); i++)
        keys = strcmp(solutions[i].title, title) == 0 ? solutions[i].keys : keys;
    if (!keys)
        fail_msg("the challenge of %s needs a row in `solutions`", title);
    show_stop(app, (size_t)(challenge_of(app) - stops_of(app).items), false);
    assert_true(shows(app, "d drive it yourself"));
    press(app, "d");
    assert_true(shows(app, "Not yet"));
    press(app, "l"); // a move that decides nothing
    bool is_free = challenge_is_solved(app);
    press(app, "u");
    press(app, keys);
    bool is_solved = challenge_is_solved(app) && shows(app, "Solved!");
    if (is_free || !is_solved)
        print_error("%s: %s\n%s", title, is_free ? "any move solves it" : "not solved",
                    screen_text(app, 80, 24));
    return is_solved && !is_free;
}

static bool sets_challenge(const ts_variant *variant)
{
    for (uint32_t i = 0; i < variant->stop_count; i++)
        if (variant->stops[i].task)
            return true;
    return false;
}

// Students start from a GPU's run, or from the simulator's.
static void every_challenge_is_solved(void **state)
{
    (void)state;
    ts_gallery gallery = {0};
    ts_error error = {0};
    size_t solved = 0;
    assert_succeeded(ts_gallery_read(&gallery, NULL, &error), &error);
    for (const ts_gallery_entry *entry = gallery.items; entry < gallery.items + gallery.count;
         entry++)
        for (uint32_t i = 0; i < 2 * entry->scenario->variant_count; i++) {
            const ts_variant *variant = &entry->scenario->variants[i / 2];
            if (!sets_challenge(variant))
                continue;
            explorer *app = open_lesson(
                entry->path, (ts_target_options){i % 2 ? TS_ON_SIM : TS_ON_ANY, variant->name});
            assert_non_null(challenge_of(app));
            solved += solve(app);
            explorer_free(app);
        }
    ts_gallery_free(&gallery);
    assert_int_equal(solved, 2 * TS_COUNT(solutions));
}

static char *memory_and_printf(explorer *app)
{
    ts_buffer text = {0};
    for (uint32_t i = 0; i < app->launch->region_count; i++) {
        const ts_region *region = &app->launch->regions[i];
        for (uint64_t at = 0; at < region->size && !region->is_internal; at++) {
            uint8_t byte;
            bool written;
            ts_timeline_read(app->timeline, i, 0, at, 1, &byte, &written);
            ts_buffer_printf(&text, "%d ", written ? byte : -1);
        }
    }
    size_t count;
    const ts_printed *printed = ts_timeline_printed(app->timeline, &count);
    for (size_t i = 0; i < count && printed[i].step <= app->view.step; i++)
        ts_buffer_add(&text, printed[i].text, printed[i].size);
    return text.data;
}

// A move by no thread at all leaves the run as it was taken over.
static void assert_past_is_kept(explorer *app, uint64_t step)
{
    ts_error error = {0};
    ts_scratch scratch;
    ts_drive_report report;
    ts_run_ref from = run_reference(app->run), made;
    view_state view = app->view;
    explorer_go(app, step);
    char *before = memory_and_printf(app);
    assert_succeeded(
        ts_scratch_begin(&scratch, &error) &&
            ts_drive_run(from, &(ts_drive){view.launch, step}, &scratch.sink, &report, &error) &&
            ts_scratch_latest(&scratch, &made, &error),
        &error);
    ts_scratch_end(&scratch);
    explorer_show_launch(app, explorer_add_run(app, made.recording, made.index, true), view.launch);
    explorer_go(app, report.step);
    char *after = memory_and_printf(app);
    assert_string_equal(before, after);
    assert_int_equal(report.strayed, 0);
    assert_int_equal(run_record(app->run)->info.backend, TS_BACKEND_SIM);
    explorer_set_view(app, view);
    free(before);
    free(after);
}

static void taking_over_keeps_the_past(void **state)
{
    (void)state;
    static const struct {
        const char *name;
        uint64_t seed; // 0 for the GPU's run
    } runs[] = {
        {"two-block-sync:one-block"}, {"two-block-sync", 5}, {"two-block-sync:two-launches", 2},
        {"spin-lock:fenced", 3},      {"scan:in-place", 4},  {"histogram:privatized"}};
    for (size_t i = 0; i < TS_COUNT(runs); i++) {
        explorer *app = open_lesson(
            runs[i].name, (ts_target_options){.has_seed = runs[i].seed, .seed = runs[i].seed});
        explorer_show_launch(app, 0, run_record(app->run)->launch_count - 1);
        uint64_t last = ts_timeline_last_step(app->timeline);
        for (uint64_t step = 0; step <= last; step += last / 12 + 1)
            assert_past_is_kept(app, step);
        explorer_free(app);
    }
}

static void strides_move_only_the_chosen_threads_and_undo_goes_back(void **state)
{
    (void)state;
    explorer *app = open_lesson("two-block-sync", (ts_target_options){0});
    press(app, "dj");
    char *start = screen_text(app, 80, 24);
    press(app, "a");
    assert_true(shows(app, "simulator, driven") && shows(app, "will read a[1].im"));
    press(app, "l");
    assert_int_equal(current_line(app).line, 13);
    press(app, "b");
    assert_int_equal(ts_timeline_thread(app->timeline, 0, 1).status, TS_THREAD_AT_BARRIER);
    assert_int_equal(ts_timeline_thread(app->timeline, 0, 0).status, TS_THREAD_NOT_STARTED);
    press(app, "b");
    assert_true(shows(app, "cannot move"));
    press(app, "3u");
    char *undone = screen_text(app, 80, 24);
    assert_string_equal(start, undone);
    press(app, ">>70l"); // more runs than one file takes, and moves that come to nothing
    assert_int_equal(ts_timeline_thread(app->timeline, 0, 3).status, TS_THREAD_EXITED);
    press(app, "jl");
    assert_int_equal(ts_timeline_thread(app->timeline, 1, 3).status, TS_THREAD_RUNNING);
    free(start);
    free(undone);
    explorer_free(app);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_challenge_is_solved),
        cmocka_unit_test(taking_over_keeps_the_past),
        cmocka_unit_test(strides_move_only_the_chosen_threads_and_undo_goes_back),
    };
    canvas_set_locale();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
