"""Every lesson's stops, at a small size and a large one."""
import re
import unittest

from commands import require
from shown import SIZES, Cast, output_of, recording, size_option, words
from terminal import Terminal

require("tmux")
VARIANTS = [line.split()[0] for line in output_of("list", "--variants").splitlines()]
LESSONS = [line.split()[0] for line in output_of("list").splitlines()]


def narrated(path):
    """For each stop, its step and its texts by label, as `narrate` prints them."""
    stops = []
    for line in output_of("narrate", path).splitlines():
        if heading := re.match(r"\d+\. .*step (\d+)", line):
            stops.append((int(heading[1]), {}))
        else:
            label, text = re.match(r"\s*(?:(Question|Answer|Challenge): )?(.*)", line).groups()
            stops[-1][1][label] = words(text)
    return stops


class Stops(unittest.TestCase):
    def check_screens(self, stops, screens):
        screens = iter(screens[1:])
        for number, (step, texts) in enumerate(stops, 1):
            screen = words(next(screens))
            self.assertIn(f"step {step}/", screen)
            self.assertIn(f" {number}/{len(stops)} ", screen)
            for label in texts.keys() - {"Answer"}:
                self.assertIn(texts[label], screen)
            if "Answer" in texts:
                self.assertNotIn(f"A: {texts['Answer']}", screen)
                self.assertIn(f"A: {texts['Answer']}", words(next(screens)))
        self.assertEqual(list(screens), [])

    def test_every_stop_of_every_variant_shows_its_moment_and_all_its_words(self):
        self.assertGreaterEqual(len(VARIANTS), 2 * len(LESSONS))
        for variant in VARIANTS:
            stops = narrated(recording(variant))
            for size in SIZES:
                for layout in [(), ("--present",)]:
                    with self.subTest(variant=variant, size=size, layout=layout):
                        cast = Cast(recording(variant), size_option(size), *layout)
                        self.assertEqual(len(cast.markers), len(stops))
                        self.check_screens(stops, cast.screens())

    def test_a_clicker_plays_every_lesson_in_a_terminal_as_it_is_exported(self):
        for lesson in LESSONS:
            for size in SIZES:
                path = recording(lesson)
                first, *rest = Cast(path, size_option(size), "--present").screens()
                with self.subTest(lesson=lesson, size=size), \
                        Terminal(path, "--present", size=size) as terminal:
                    terminal.wait(lambda screen: screen == first, first)
                    for wanted in rest:
                        terminal.press("NPage")
                        terminal.wait(lambda screen: screen == wanted, wanted)

    def test_a_stop_selects_what_it_names(self):
        screen = output_of("export", recording("two-block-sync"), "--stop", "1")
        self.assertRegex(screen, r"\[Memory\] +a\[4\]\.re = 5")


class Presenting(unittest.TestCase):
    def test_space_and_page_up_lead_through_questions_and_variants_and_back(self):
        count = len(narrated(recording("two-block-sync")))
        with Terminal("two-block-sync", "--present") as terminal:
            self.assertNotIn("Timeline", terminal.wait_for_run())
            terminal.press("Space", "Space")
            self.assertNotIn("A:", terminal.wait_for("Q:", "space answer"))
            terminal.press("Space")
            terminal.wait_for("A:", "space next stop")
            terminal.press("PPage")
            terminal.wait_until_gone("A:")
            terminal.press(*["Space"] * count)
            terminal.wait_for("two-block-sync:one-block", " 0/")
            terminal.wait_for_run()
            terminal.press("PPage")
            terminal.wait_for("two-block-sync:one-kernel", f" {count}/{count} ")
            terminal.press("P")
            terminal.wait_for("Timeline")

    def test_keys_are_shown_on_request_and_fade(self):
        with Terminal(recording("two-block-sync")) as terminal:
            terminal.wait_for_run()
            terminal.press("Right")
            self.assertNotIn("Right:", terminal.wait_until_gone("step 0/"))
            terminal.press("C-k", "Left", "Left")
            terminal.wait_for("Left: previous event ×2")
            terminal.wait_until_gone("Left:")

    def test_themes_paint_their_own_paper(self):
        with Terminal(recording("two-block-sync"), "--theme", "dark") as terminal:
            terminal.wait_for_run()
            self.assertIn("48;5;234m", terminal.styled_screen())
            terminal.press("M")
            terminal.wait_for("Theme: light")
            self.assertNotIn("48;5;234m", terminal.styled_screen())
            self.assertIn("48;5;231m", terminal.styled_screen())


if __name__ == "__main__":
    unittest.main()
