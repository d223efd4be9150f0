// The themes' colours, measured: contrast as WCAG 2 defines it, and simulated colour blindness.
#include <math.h>

#include "explorer/screen/theme.h"
#include "testing.h"

#define TEXT_CONTRAST 4.5
#define MARK_CONTRAST 3.0
#define TOLD_APART 0.25 // between gamma-encoded colours, whose channels go from 0 to 1

typedef struct light {
    double red, green, blue;
} light;

static double linear(uint32_t byte)
{
    double value = (byte & 0xff) / 255.0;
    return value <= 0.04045 ? value / 12.92 : pow((value + 0.055) / 1.055, 2.4);
}

static light light_of(int colour)
{
    uint32_t rgb = colour_rgb(colour);
    return (light){linear(rgb >> 16), linear(rgb >> 8), linear(rgb)};
}

static double luminance(int colour)
{
    light parts = light_of(colour);
    return 0.2126 * parts.red + 0.7152 * parts.green + 0.0722 * parts.blue;
}

static void every_role_stands_out_from_its_background(void **state)
{
    (void)state;
    for (const theme *palette = theme_after(&terminal_theme); palette != &plain_theme;
         palette = theme_after(palette))
        for (role meaning = 0; meaning < ROLE_COUNT; meaning++) {
            appearance look = theme_look(palette, meaning, THEME_COLOURS);
            double ink = luminance(look.foreground), paper = luminance(look.background);
            double contrast = (fmax(ink, paper) + 0.05) / (fmin(ink, paper) + 0.05);
            if (meaning != ROLE_RULE &&
                contrast < (meaning >= ROLE_HEAT ? MARK_CONTRAST : TEXT_CONTRAST))
                fail_msg("%s: role %d has a contrast of %.2f", palette->name, meaning, contrast);
        }
}

// To a dichromat, red and green merge into one signal, of which red has the given share.
static double distance_seen(const theme *palette, const role pair[2], double red_share)
{
    double merged[2], blue[2];
    for (int i = 0; i < 2; i++) {
        light parts = light_of(theme_look(palette, pair[i], THEME_COLOURS).foreground);
        merged[i] = pow(red_share * parts.red + (1 - red_share) * parts.green, 1 / 2.2);
        blue[i] = pow(parts.blue, 1 / 2.2);
    }
    return hypot(merged[0] - merged[1], blue[0] - blue[1]);
}

static void opposites_differ_without_red_or_green_cones(void **state)
{
    (void)state;
    static const role pairs[][2] = {
        {ROLE_GOOD, ROLE_ERROR},       {ROLE_READ, ROLE_WRITTEN},
        {ROLE_RUNNING, ROLE_WAITING},  {ROLE_RUNNING, ROLE_DIVERGED},
        {ROLE_WAITING, ROLE_DIVERGED}, {ROLE_HEAT, ROLE_HEAT + HEAT_LEVELS - 1}};
    static const char *const names[] = {"colour-blind", "colour-blind-light"};
    static const double red_shares[] = {0.11, 0.29}; // protanopia, deuteranopia
    for (size_t name = 0; name < TS_COUNT(names); name++)
        for (size_t pair = 0; pair < TS_COUNT(pairs); pair++)
            for (size_t eye = 0; eye < TS_COUNT(red_shares); eye++) {
                double seen = distance_seen(theme_named(names[name]), pairs[pair], red_shares[eye]);
                if (seen < TOLD_APART)
                    fail_msg("%s: pair %zu is only %.2f apart", names[name], pair, seen);
            }
}

static void a_terminal_with_few_colours_keeps_its_own(void **state)
{
    (void)state;
    appearance look = theme_look(theme_named("light"), ROLE_ERROR, 8);
    assert_int_equal(look.foreground, terminal_theme.looks[ROLE_ERROR].foreground);
    assert_int_equal(look.background, COLOUR_DEFAULT);
    assert_int_equal(theme_look(theme_named("light"), ROLE_ERROR, 0).foreground, COLOUR_DEFAULT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_role_stands_out_from_its_background),
        cmocka_unit_test(opposites_differ_without_red_or_green_cones),
        cmocka_unit_test(a_terminal_with_few_colours_keeps_its_own),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
