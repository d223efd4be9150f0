// Whatever bytes a user's text holds, the canvas holds only printable characters.
#include <stdlib.h>
#include <wctype.h>

#include "explorer/screen/canvas.h"
#include "testing.h"

static void assert_shows(canvas *page, const char *expected)
{
    ts_buffer text = {0};
    canvas_text(page, &text);
    assert_string_equal(ts_buffer_text(&text), expected);
    free(text.data);
    canvas_free(page);
}

static void assert_drawn(const char *text, int width, bool ascii, const char *expected)
{
    canvas page = {.ascii = ascii};
    draw_text(canvas_reset(&page, width, 1), 0, 0, ROLE_TEXT, text);
    assert_shows(&page, expected);
}

static void control_characters_are_spelled_out(void **state)
{
    (void)state;
    assert_drawn("\033[2J\a\177", 20, false, "^[[2J^G^?\n");
    assert_drawn("a\tb\r", 20, false, "a   b\n");
    assert_drawn("a\rb", 20, false, "a^Mb\n");
    assert_drawn("\xc2\x9b"
                 "2J",
                 20, false, "�2J\n"); // the one-character form of escape [
    assert_drawn("a\xff\xe2\x82z", 20, false, "a���z\n");
}

static void wide_characters_and_accents_keep_their_columns(void **state)
{
    (void)state;
    assert_int_equal(text_width("日本e\xcc\x81"), 5);
    assert_drawn("日本e\xcc\x81", 5, false, "日本e\xcc\x81\n");
    assert_drawn("日本", 3, false, "日\n");

    canvas page = {0};
    area all = canvas_reset(&page, 6, 1);
    draw_text(all, 0, 0, ROLE_TEXT, "日本語");
    draw_text(all, 1, 0, ROLE_TEXT, "ab");
    assert_shows(&page, " ab 語\n");
}

static void an_ascii_canvas_shows_twins(void **state)
{
    (void)state;
    assert_drawn(GLYPH_RUNNING GLYPH_BARRIER GLYPH_RULE "é日|", 20, true, "o#-???|\n");
}

static void words_wrap_and_long_ones_break(void **state)
{
    (void)state;
    canvas page = {0};
    assert_int_equal(
        draw_wrapped(canvas_reset(&page, 7, 5), 0, ROLE_TEXT, "one two three\nabcdefghij"), 4);
    assert_shows(&page, "one two\nthree\nabcdefg\nhij\n\n");
    assert_int_equal(wrapped_height("ab", 0), 2);
}

static void random_bytes_stay_printable_and_inside_their_area(void **state)
{
    (void)state;
    canvas page = {0};
    area inside = area_part(canvas_reset(&page, 12, 3), 1, 1, 10, 1);
    unsigned seed = 1;
    for (int round = 0; round < 20000; round++) {
        char bytes[8];
        for (size_t i = 0; i < sizeof bytes; i++)
            bytes[i] = (char)(rand_r(&seed) >> 8);
        draw_bytes(inside, round % 16 - 4, round % 3 - 1, ROLE_ERROR, bytes, sizeof bytes);
        for (int y = 0; y < page.height; y++)
            for (int x = 0; x < page.width; x++) {
                assert_true(iswprint((wint_t)canvas_at(&page, x, y)->character));
                assert_true(area_holds(inside, x, y) || canvas_at(&page, x, y)->look == ROLE_TEXT);
            }
    }
    canvas_free(&page);
}

static void pages_turn_only_when_they_must(void **state)
{
    (void)state;
    assert_int_equal(page_start(9, 25, 10), 0);
    assert_int_equal(page_start(10, 25, 10), 10);
    assert_int_equal(page_start(24, 25, 10), 15);
    assert_int_equal(page_start(3, 4, 10), 0);
}

int main(void)
{
    canvas_set_locale();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(control_characters_are_spelled_out),
        cmocka_unit_test(wide_characters_and_accents_keep_their_columns),
        cmocka_unit_test(an_ascii_canvas_shows_twins),
        cmocka_unit_test(words_wrap_and_long_ones_break),
        cmocka_unit_test(random_bytes_stay_printable_and_inside_their_area),
        cmocka_unit_test(pages_turn_only_when_they_must),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
