// Reshaping and retyping memory, and the scale of heat maps.
#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "explorer/arrays.h"
#include "explorer/describe.h"
#include "explorer/walk/scene.h"
#include "explorers.h"
#include "testing.h"

static void assert_shape(const char *text, uint64_t room, const char *expected)
{
    ts_arena arena = {0};
    ts_error error = {0};
    const ts_type *type =
        parse_shape(text, ts_builtin_type(TS_TYPE_FLOAT, 4), room, &arena, &error);
    assert_contains(type ? type->name : error.message, expected);
    ts_error_clear(&error);
    ts_arena_free(&arena);
}

static void shapes_are_read_as_c_writes_them(void **state)
{
    (void)state;
    assert_shape("half[2][128][32]", 16384, "half[2][128][32]");
    assert_shape(" __nv_bfloat16 [4] [8]", 64, "bfloat16[4][8]");
    assert_shape("[][16]", 1000, "float[15][16]");
    assert_shape("UINT8_T", 7, "unsigned char[7]");
    assert_shape("half[2][128][32]", 16383, "does not fit in the 16383 bytes");
    assert_shape("[99999999999999999999][99999999999]", 64, "does not fit");
    assert_shape("quad[4]", 64, "no type 'quad'");
    assert_shape("[4][]", 64, "is no shape");
    assert_shape("[0]", 64, "is no shape");
    assert_shape("[-1]", 64, "is no shape");
    assert_shape("[4", 64, "is no shape");
}

static void ask(explorer *app, const char *name, const char *text)
{
    assert_true(explorer_request(app, (request){.action = name, .text = text}));
}

static void assert_shows(explorer *app, const char *part)
{
    char *screen = screen_text(app, 160, 48);
    assert_contains(screen, part);
    free(screen);
}

static void a_range_takes_a_name_and_a_type_that_a_scene_keeps(void **state)
{
    (void)state;
    explorer *app = open_lesson("reduction:sequential", (ts_target_options){0});
    ask(app, "go-to", "in[0]");
    ask(app, "reshape", "low = short[2][4] at 8");
    ask(app, "go-to", "low[1][2]");
    assert_int_equal(app->view.offset, 8 + 6 * sizeof(short));
    assert_shows(app, "low[2][4] global short");
    assert_shows(app, "in[2] ");
    assert_shows(app, "in+24[");
    json_t *scene = scene_capture(app);
    ask(app, "reshape", "");
    assert_int_equal(array_at(app, app->view.region, 8).origin, SHAPE_DECLARED);
    scene_show(app, scene);
    assert_shows(app, "low[1][2] = ");
    json_decref(scene);
    ask(app, "reshape", "int[4] at 99999");
    assert_contains(app->message.data, "in ends before byte 99999");
    explorer_free(app);
}

static leaf_value float_value(float number)
{
    return make_value(ts_builtin_type(TS_TYPE_FLOAT, sizeof number), (uint8_t *)&number, NULL);
}

static void a_mask_does_not_flatten_the_heat_of_the_rest(void **state)
{
    (void)state;
    const float masks[] = {-INFINITY, NAN, -FLT_MAX, -1e9F, -65504, -10000, 1e30F};
    for (size_t i = 0; i < TS_COUNT(masks); i++) {
        leaf_value values[] = {float_value(masks[i]), float_value(-2), float_value(6)};
        value_range range = {0};
        for (size_t j = 0; j < TS_COUNT(values); j++)
            range_add(&range, &values[j]);
        assert_string_equal(heat_mark(&range, &values[1]).glyph, heat_glyph(0));
        assert_string_equal(heat_mark(&range, &values[2]).glyph, heat_glyph(HEAT_LEVELS - 1));
        assert_contains("IN<>", heat_mark(&range, &values[0]).glyph);
    }
}

int main(void)
{
    canvas_set_locale();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shapes_are_read_as_c_writes_them),
        cmocka_unit_test(a_range_takes_a_name_and_a_type_that_a_scene_keeps),
        cmocka_unit_test(a_mask_does_not_flatten_the_heat_of_the_rest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
