// The pipeline and fragment views, on the kernels of views.cu.
#include <stdlib.h>
#include <string.h>

#include "explorer/walk/scene.h"
#include "explorers.h"
#include "testing.h"
#include "tiles/pipeline.h"

static explorer *open_kernel(const char *kernel, uint32_t threads, const char *input)
{
    const char *arguments[] = {input, "out=zeros:128"};
    ts_launch_settings launch = {kernel, .block = {threads, 1, 1}, .arguments = {arguments, 2}};
    return open_lesson("tests/tensor/views.cu", (ts_target_options){TS_ON_SIM, .launch = launch});
}

static void press(explorer *app, const char *key, int times)
{
    for (int i = 0; i < times; i++) {
        const action *bound = action_for_key(app, key);
        assert_non_null(bound);
        assert_true(explorer_do(app, bound->name));
    }
}

static void assert_shows(explorer *app, const char *part)
{
    char *screen = screen_text(app, 80, 24);
    assert_contains(screen, part);
    free(screen);
}

// A letter for each state that a stage goes through: free, written, ready, read, or both at once.
static void assert_course(const ts_pipeline *pipeline, uint32_t stage, const char *expected)
{
    ts_buffer course = {0};
    for (size_t i = 0; i < pipeline->moments.count; i++) {
        char letter =
            ".w+?r!"[ts_stage_state(&pipeline->stages.items[stage], pipeline->moments.items[i])];
        if (!course.size || course.data[course.size - 1] != letter)
            ts_buffer_add(&course, &letter, 1);
    }
    assert_string_equal(course.data, expected);
    free(course.data);
}

static void groups_of_copies_make_stages(void **state)
{
    (void)state;
    explorer *app = open_kernel("staged", 64, "in=random:2048");
    ts_pipeline pipeline = ts_pipeline_of(app->timeline, 0);
    assert_int_equal(pipeline.stages.count, 3);
    for (uint32_t i = 0; i < 3; i++) {
        assert_int_equal(pipeline.stages.items[i].offset, 1024 * i);
        assert_int_equal(pipeline.stages.items[i].size, 1024);
        assert_course(&pipeline, i, i ? ".w+r." : ".w+r.w+r.");
    }
    ts_pipeline_free(&pipeline);
    explorer_free(app);
}

static void a_wait_for_too_few_groups_reads_a_stage_while_it_fills(void **state)
{
    (void)state;
    explorer *app = open_kernel("hasty", 64, "in=random:2048");
    ts_pipeline pipeline = ts_pipeline_of(app->timeline, 0);
    assert_course(&pipeline, 1, ".w!w.");
    ts_pipeline_free(&pipeline);
    explorer_free(app);
}

static void mbarriers_part_a_producer_from_its_consumers(void **state)
{
    (void)state;
    explorer *app = open_kernel("ring", 160, "in=random:4608");
    ts_pipeline pipeline = ts_pipeline_of(app->timeline, 0);
    assert_int_equal(pipeline.stages.count, 2);
    assert_course(&pipeline, 0, ".w+r.w+r.");
    assert_course(&pipeline, 1, ".w+r.w+r.");
    ts_pipeline_free(&pipeline);

    press(app, "|", 1);
    assert_shows(app, "producer w4 ");
    assert_shows(app, "consumer w0-3 ");
    assert_shows(app, "full[0]               not initialised");
    press(app, "Right", 2);
    assert_shows(app, "0 slots[0]        filling");
    assert_shows(app, "full[0]               0      0 of 1           2304         w0-3");
    assert_shows(app, "t128 writes slots[0][0] by bulk copy");
    press(app, "Right", 1);
    assert_shows(app, "0 slots[0]        ready");
    assert_shows(app, "full[0]               1      1 of 1           0 ");
    assert_shows(app, "t128 delivers 2304 bytes to full[0]");
    press(app, "Left", 1);
    assert_shows(app, "0 slots[0]        filling");
    press(app, "Right", 100);
    assert_shows(app, "empty[1]              2      128 of 128");
    for (int size = 1; size < 30; size += 3)
        free(screen_text(app, 5 * size, size));
    explorer_free(app);
}

static void fragments_are_matrices_with_their_lanes_and_registers(void **state)
{
    (void)state;
    explorer *app = open_kernel("product", 32, "in=iota:384");
    press(app, "*", 1);
    press(app, "Right", 3);
    assert_shows(app, "D = A×B + C mma.sync.aligned.m16n8k16");
    press(app, "j", 9);
    press(app, "l", 11);
    assert_shows(app, "A[9][11] = 155: lane 5, register 3");
    assert_shows(app, "bits 16-31");
    press(app, "Tab", 3);
    press(app, "k", 9);
    press(app, "h", 11);
    // 0.5, and k times 256 + k for each k below 16
    assert_shows(app, "D[0][0] = 31960.5: lane 0, register 0");
    press(app, "a", 1);
    assert_shows(app, "[D] 16×8 lanes");
    for (int size = 1; size < 30; size += 3)
        free(screen_text(app, 5 * size, size));
    explorer_free(app);
}

static void a_fragment_past_the_end_says_what_was_skipped(void **state)
{
    (void)state;
    explorer *app = open_kernel("short_fragment", 32, "in=iota:240");
    press(app, "*", 1);
    press(app, "j", 14);
    assert_shows(app, "A[14][0] = 224");
    press(app, "j", 1);
    assert_shows(app, "from in[240], skipped");
    explorer_free(app);
}

static void the_words_of_a_fragment_show_as_halves(void **state)
{
    (void)state;
    explorer *app = open_kernel("product", 32, "in=iota:384");
    press(app, "End", 1);
    char *screen = screen_text(app, 160, 48);
    assert_contains(screen, "a ≈1×8 of t0");
    assert_contains(screen, "0   1 128 129   8   9 136");
    free(screen);
    explorer_free(app);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(groups_of_copies_make_stages),
        cmocka_unit_test(a_wait_for_too_few_groups_reads_a_stage_while_it_fills),
        cmocka_unit_test(mbarriers_part_a_producer_from_its_consumers),
        cmocka_unit_test(fragments_are_matrices_with_their_lanes_and_registers),
        cmocka_unit_test(a_fragment_past_the_end_says_what_was_skipped),
        cmocka_unit_test(the_words_of_a_fragment_show_as_halves),
    };
    canvas_set_locale();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
