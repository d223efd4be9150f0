// Every variant of every built-in lesson: its shipped recording, and its narration in any order.
#include <stdlib.h>
#include <string.h>

#include "lesson/lesson.h"
#include "recordings.h"
#include "tiles/tiles.h"

enum { SEEDS = 4, MAX_NARRATION_BYTES = 220 };

typedef void variant_test(const char *path, const ts_variant *variant);

static void for_each_variant(variant_test *test)
{
    ts_error error = {0};
    ts_gallery gallery;
    assert_succeeded(ts_gallery_read(&gallery, "scenarios", &error), &error);
    for (size_t entry = 0; entry < gallery.count; entry++) {
        const ts_scenario *scenario = gallery.items[entry].scenario;
        assert_succeeded(scenario, &(ts_error){gallery.items[entry].mistake});
        for (uint32_t index = 0; index < scenario->variant_count; index++)
            test(gallery.items[entry].path, &scenario->variants[index]);
    }
    ts_gallery_free(&gallery);
}

static ts_target *open_variant(const char *path, const ts_variant *variant)
{
    ts_error error = {0};
    ts_target *target =
        ts_target_open(path, &(ts_target_options){.variant = variant->name}, &error);
    assert_succeeded(target, &error);
    return target;
}

static void assert_narrated(ts_lesson *lesson, const ts_run_info *info)
{
    ts_texts problems = ts_lesson_problems(lesson);
    if (problems.count)
        fail_msg("%s (%s %d): %s", info->title, info->order, (int)info->seed, problems.items[0]);
    size_t count, key_moments = 0;
    const ts_lesson_stop *stops = ts_lesson_stops(lesson, &count);
    for (size_t index = 0; index < count; index++) {
        assert_in_range(strlen(stops[index].say), 0, MAX_NARRATION_BYTES);
        key_moments += stops[index].stop->is_key;
    }
    assert_int_equal(key_moments, 1);
}

// So that the tile view and `why` have the whole story.
static void assert_followed(ts_recording *recording)
{
    ts_buffer doubt = {0};
    ts_tiles *tiles = ts_tiles_open((ts_run_ref){recording, 0}, 0);
    ts_block_doubt(tiles, 0, &doubt);
    assert_string_equal(ts_buffer_text(&doubt), "");
    ts_tiles_close(tiles);
}

static void test_recording(const char *path, const ts_variant *variant)
{
    ts_error error = {0};
    ts_target *target = open_variant(path, variant);
    assert_succeeded(ts_target_has_current_recording(target, &error), &error);
    char *file = ts_scenario_recording_path(target->scenario, target->variant);
    ts_recording *recording = ts_recording_open(file, &error);
    const ts_recorded_run *run = ts_recording_run(recording, 0);
    assert_int_equal(run->info.backend, TS_BACKEND_GPU);
    assert_int_equal(run->status.ending, TS_END_FINISHED);
    if (strcmp(run->info.scenario, target->scenario->text) != 0)
        fail_msg("%s has older narration: run scripts/record-scenarios --narration", file);
    ts_lesson *lesson = ts_lesson_open(recording, 0);
    assert_narrated(lesson, &run->info);
    if (variant->shows && !ts_lesson_goal_met(lesson, variant->shows))
        fail_msg("%s does not show '%s'", file, variant->shows);
    assert_followed(recording);
    ts_lesson_close(lesson);
    ts_recording_close(recording);
    free(file);
    ts_target_close(target);
}

static void narrate_simulated(const char *file, ts_target_options options)
{
    ts_recording *recording = simulate(file, options);
    ts_lesson *lesson = ts_lesson_open(recording, 0);
    assert_narrated(lesson, &ts_recording_run(recording, 0)->info);
    ts_lesson_close(lesson);
    ts_recording_close(recording);
}

// From the recording alone, as a student with no toolkit would.
static void test_simulated(const char *path, const ts_variant *variant)
{
    ts_target *target = open_variant(path, variant);
    char *file = ts_scenario_recording_path(target->scenario, target->variant);
    narrate_simulated(file, (ts_target_options){.order = "gpu-like"});
    narrate_simulated(file, (ts_target_options){.order = "reversed"});
    for (uint64_t seed = 1; seed <= SEEDS; seed++)
        narrate_simulated(file, (ts_target_options){.has_seed = true, .seed = seed});
    free(file);
    ts_target_close(target);
}

static void shipped_recordings_are_current_and_show_their_point(void **state)
{
    (void)state;
    for_each_variant(test_recording);
}

static void narration_is_true_in_every_order(void **state)
{
    (void)state;
    for_each_variant(test_simulated);
}

static void every_lesson_about_a_race_has_a_challenge(void **state)
{
    ts_error error = {0};
    ts_gallery gallery;
    (void)state;
    assert_succeeded(ts_gallery_read(&gallery, "scenarios", &error), &error);
    for (size_t entry = 0; entry < gallery.count; entry++) {
        const ts_scenario *scenario = gallery.items[entry].scenario;
        bool has_race = false, has_challenge = false;
        for (uint32_t index = 0; index < scenario->variant_count; index++) {
            const ts_variant *variant = &scenario->variants[index];
            assert_true(variant->states_findings);
            for (size_t kind = 0; kind < variant->required_findings.count; kind++)
                has_race |= !strcmp(variant->required_findings.items[kind], "data-race");
            for (uint32_t stop = 0; stop < variant->stop_count; stop++)
                has_challenge |= variant->stops[stop].goal != NULL;
        }
        if (has_race && !has_challenge)
            fail_msg("%s has no challenge", scenario->name);
    }
    ts_gallery_free(&gallery);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shipped_recordings_are_current_and_show_their_point),
        cmocka_unit_test(narration_is_true_in_every_order),
        cmocka_unit_test(every_lesson_about_a_race_has_a_challenge),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
