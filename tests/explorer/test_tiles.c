// The tile view and the page of a computation, by their keys.
#include <stdlib.h>
#include <string.h>

#include "explorer/features/features.h"
#include "explorer/walk/scene.h"
#include "explorers.h"
#include "testing.h"

#define TEXTS(...)                                                                                 \
    ((ts_texts){(const char *[]){__VA_ARGS__}, TS_COUNT(((const char *[]){__VA_ARGS__}))})

static ts_target_options gemm_options(const char *kernel)
{
    static const char *const arguments[] = {"A=iota:1024", "B=fill:1024:1", "C=uninit:1024",
                                            "n=32"};
    return (ts_target_options){
        TS_ON_SIM,
        .launch = {kernel, {2, 2, 1}, {64, 1, 1}, .arguments = {arguments, TS_COUNT(arguments)}}};
}

static explorer *open_kernel(ts_target_options options)
{
    return open_lesson("tests/explorer/tiles.cu", options);
}

static explorer *open_carved(void)
{
    return open_kernel((ts_target_options){
        TS_ON_SIM, .launch = {"carved",
                              {1, 1, 1},
                              {32, 1, 1},
                              .has_shared = true,
                              .shared = 192,
                              .arguments = TEXTS("in=iota:32", "out=zeros:32")}});
}

static void press(explorer *app, const char *keys)
{
    while (*keys) {
        input_event event = {INPUT_KEY};
        size_t length = strcspn(keys, " ");
        memcpy(event.key, keys, length);
        keys += length + (keys[length] == ' ');
        explorer_draw(app, 80, 24);
        explorer_input(app, &event);
    }
}

static void ask(explorer *app, const char *name, const char *text)
{
    assert_true(explorer_request(app, (request){.action = name, .text = text}));
}

static void assert_shows_at(explorer *app, int width, int height, ts_texts parts)
{
    char *screen = screen_text(app, width, height);
    for (size_t i = 0; i < parts.count; i++)
        if (!strstr(screen, parts.items[i])) {
            fputs(screen, stderr);
            fail_msg("the screen lacks '%s'", parts.items[i]);
        }
    free(screen);
}

#define assert_shows(app, ...)                                                                     \
    (assert_shows_at(app, 80, 24, TEXTS(__VA_ARGS__)),                                             \
     assert_shows_at(app, 160, 48, TEXTS(__VA_ARGS__)))

// A walk-through of this moment shows the same to somebody who has only its runs.
static void assert_scene_keeps_the_screen(explorer *app)
{
    explorer *viewer = explorer_new(&(explorer_options){0});
    uint32_t run = explorer_add_run(viewer, app->run->recording, 0, false);
    viewer->runs.items[run]->origin = app->run->origin;
    json_t *scene = scene_capture(app);
    scene_show(viewer, scene);
    char *expected = screen_text(app, 160, 48), *actual = screen_text(viewer, 160, 48);
    // The header and the bottom bar depend on what can be run again.
    *strrchr(expected, '\n') = *strrchr(actual, '\n') = '\0';
    *strrchr(expected, '\n') = *strrchr(actual, '\n') = '\0';
    assert_string_equal(strchr(actual, '\n'), strchr(expected, '\n'));
    free(expected);
    free(actual);
    json_decref(scene);
    explorer_free(viewer);
}

static void tiles_walk_across_their_matrices(void **state)
{
    (void)state;
    explorer *app = open_kernel(gemm_options("gemm"));
    assert_shows(app, "A ≈32×32", "next A[0:16, 0:8]", "4 tiles to come");
    press(app, "] ] ]");
    assert_shows(app, "◀ A[0:16, 8:16]", "◀ B[8:16, 0:16]", "tile 2 of 4", "▒▒████", "acc 2×2");
    assert_shows(app, " 28 ", " 284 "); // 0 + 1 + ... + 7, and likewise in A's next row
    press(app, "J J J");
    assert_shows(app, "◀ A[16:32, 8:16]", "◀ B[8:16, 16:32]", "block (1,1), tile 2 of 4");
    press(app, "m");
    assert_shows(app, "Threads", "Memory");
    explorer_free(app);
}

static void a_cursor_lights_the_other_end_of_its_move(void **state)
{
    (void)state;
    explorer *app = open_kernel(gemm_options("gemm"));
    press(app, "] ] ]");
    ask(app, "go-to", "As[2][3]");
    assert_shows(app, "As[2][3] = 106, came from ◆A[3][10] by t26 in phase 3");
    press(app, "~ l");
    assert_shows(app, "As[3][3] = 107, came from ◆A[3][11]");
    assert_scene_keeps_the_screen(app);
    ask(app, "go-to", "B[17][5]");
    assert_shows(app, "will go to ◆Bs[1][5]");
    press(app, "Enter");
    assert_shows(app, "went to ◆Bs[1][5]", "◀ B[16:24, 0:16]");
    explorer_free(app);
}

static void the_owner_map_shows_gaps_and_overlaps(void **state)
{
    (void)state;
    explorer *app = open_kernel((ts_target_options){
        TS_ON_SIM,
        .launch = {"overlapping", {2, 1, 1}, {16, 8, 1}, .arguments = TEXTS("out=uninit:8x32")}});
    assert_shows(app, "Threads"); // it has no moves
    press(app, "m a a");
    assert_shows(app, "0!", "!1", "1×", "out: 32 cells unwritten, 32 written by several threads");
    explorer_free(app);
}

static void bytes_are_carved_as_the_pointers_say_until_the_user_says_otherwise(void **state)
{
    (void)state;
    explorer *app = open_carved();
    press(app, "]");
    assert_shows(app, "◀ in[0:32]", "ratios");
    press(app, "Tab Tab Tab");
    ask(app, "reshape", "half[4][8]");
    assert_shows(app, "4×8", "24 25 26 27");
    assert_scene_keeps_the_screen(app);
    explorer_free(app);
}

static void why_leads_through_terms_to_their_moments_and_back(void **state)
{
    (void)state;
    explorer *app = open_kernel(gemm_options("gemm"));
    ask(app, "go-to", "C[17][3]");
    press(app, "w");
    assert_shows(app, "C[17][3] will be 17904", "A[17, 0:32]", "B[0:32, 3]", "A[17, 8:16]");
    press(app, "j j j j Enter j j");
    assert_shows(app, "▾", "= 553 from A[17][9]", "◆A[17][9]");
    assert_scene_keeps_the_screen(app);
    press(app, "w");
    assert_shows(app, "A[17][9] came from the host");
    press(app, "Enter");
    assert_shows(app, "As[1][1] = 553", "◀ A[16:32, 8:16]");
    assert_int_equal(app->view.block, 2);
    press(app, "Backspace");
    assert_shows(app, "= 553 from A[17][9]");
    explorer_free(app);
}

static void why_explains_one_register_of_a_tile(void **state)
{
    (void)state;
    explorer *app = open_kernel(gemm_options("gemm"));
    press(app, "] ] ] S-Tab j w");
    assert_shows(app, "acc[1][0] = 284", "A[1, 0:8]", "B[0:8, 0]");
    explorer_free(app);
}

static void a_nan_leads_to_the_operation_that_made_it(void **state)
{
    (void)state;
    explorer *app = open_carved();
    ask(app, "go-to", "out[0]");
    press(app, "w");
    assert_shows(app, "gave nan", "gave inf");
    press(app, "j Enter");
    assert_int_equal(app->view.thread, 31);
    assert_shows(app, "ratios[t] = 1 /");
    explorer_free(app);
}

static void any_keys_at_any_size_draw_within_bounds(void **state)
{
    (void)state;
    static const char *const keys[] = {"]",   "[", "Right", ".",     "Tab", "S-Tab",  "h",
                                       "j",   "k", "l",     "Enter", "w",   "a",      "+",
                                       "-",   "~", "z",     "J",     "K",   "Escape", "Backspace",
                                       "C-d", "#", "End",   "Home",  "P"};
    explorer *apps[] = {open_kernel(gemm_options("gemm")), open_carved()};
    unsigned seed = 1;
    for (int i = 0; i < 1500; i++) {
        explorer *app = apps[i % TS_COUNT(apps)];
        press(app, keys[(size_t)rand_r(&seed) % TS_COUNT(keys)]);
        explorer_draw(app, 20 + rand_r(&seed) % 160, 8 + rand_r(&seed) % 45);
        assert_true(app->view.region == TS_NONE ||
                    app->view.offset < app->launch->regions[app->view.region].size);
    }
    explorer_free(apps[0]);
    explorer_free(apps[1]);
}

int main(void)
{
    canvas_set_locale();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tiles_walk_across_their_matrices),
        cmocka_unit_test(a_cursor_lights_the_other_end_of_its_move),
        cmocka_unit_test(the_owner_map_shows_gaps_and_overlaps),
        cmocka_unit_test(bytes_are_carved_as_the_pointers_say_until_the_user_says_otherwise),
        cmocka_unit_test(why_leads_through_terms_to_their_moments_and_back),
        cmocka_unit_test(why_explains_one_register_of_a_tile),
        cmocka_unit_test(a_nan_leads_to_the_operation_that_made_it),
        cmocka_unit_test(any_keys_at_any_size_draw_within_bounds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
