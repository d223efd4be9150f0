"""`tilestep export`, run with no terminal."""
import re
import shutil
import unittest
from xml.etree import ElementTree

from commands import tilestep
from shown import Cast, folder, output_of, recording, words
from terminal import Terminal

SVG = "{http://www.w3.org/2000/svg}"
RULES = re.compile("[─━│┃┬┌┐└┘╌█▒░]")


def svg_text(svg, width, height):
    """Puts each word back in the cells at which it stands."""
    rows = [[" "] * width for _ in range(height)]
    for word in ElementTree.fromstring(svg).iter(SVG + "text"):
        x, y = int(word.get("x")) // 9, int(word.get("y")) // 18
        rows[y][x:x + len(word.text)] = word.text
    return ["".join(row).rstrip() for row in rows]


class Export(unittest.TestCase):
    def setUp(self):
        self.run_file = recording("two-block-sync")

    def test_an_asciicast_is_version_2_with_a_marker_on_each_stops_frame(self):
        cast = Cast(self.run_file, "--size", "90x28")
        self.assertEqual([cast.header[key] for key in ("version", "width", "height")], [2, 90, 28])
        times = [event[0] for event in cast.events]
        self.assertEqual(times, sorted(times))
        self.assertEqual(len(cast.markers), 5)
        for number, (time, label) in enumerate(cast.markers, 1):
            self.assertEqual(label, f"two-block-sync:one-kernel {number}/5")
            self.assertIn(f" {number}/5 ", dict(cast.frames)[time])

    @unittest.skipUnless(shutil.which("asciinema") and shutil.which("tmux"),
                         "SKIPPED: asciinema or tmux is not installed")
    def test_asciinema_plays_it_to_the_last_stop(self):
        path = folder() / "stops.cast"
        output_of("export", self.run_file, "--present", "-o", str(path))
        last = output_of("export", self.run_file, "--present", "--stop", "5")
        with Terminal("play", "--speed", "100", str(path), program=("asciinema",), size=(80, 26),
                      env={"ASCIINEMA_CONFIG_HOME": str(folder())}) as terminal:
            self.assertEqual(terminal.wait_for_exit(), 0)
            screen = terminal.tmux("capture-pane", "-p", "-S", "-")
        self.assertIn(last, screen)
        self.assertNotIn("one-kernel 5/5", screen)  # a marker is not output

    def test_svg_and_text_show_the_same_in_every_theme(self):
        options = ("export", recording("scatter-overlap"), "--size", "120x40", "--stop", "1")
        text = [RULES.sub(" ", row).rstrip() for row in output_of(*options).splitlines()]
        papers = set()
        for theme in "dark", "light", "colour-blind", "colour-blind-light", "plain":
            svg = output_of(*options, "--format", "svg", "--theme", theme)
            self.assertEqual(svg_text(svg, 120, 40), text)
            papers.add(ElementTree.fromstring(svg).find(SVG + "rect").get("fill"))
        self.assertEqual(papers, {"#1c1c1c", "#ffffff"})

    def test_a_moment_is_chosen_by_stop_step_or_pane(self):
        two = recording("two-block-sync:two-launches")
        self.assertIn(" 3/5 ", output_of("export", self.run_file))
        self.assertNotIn("A:", output_of("export", self.run_file, "--stop", "2"))
        self.assertIn("A:", output_of("export", self.run_file, "--stop", "2", "--answer"))
        self.assertIn("launch 1/2 step 7/", words(output_of("export", two, "--step", "7")))
        self.assertIn("launch 2/2 step 3/", words(output_of("export", two, "--step", "2:3")))
        alone = output_of("export", self.run_file, "--pane", "memory", "--size", "60x12")
        self.assertEqual(("Memory" in alone, "Source" in alone, alone.count("\n")),
                         (True, False, 12))
        self.assertIn("data-race", output_of("export", self.run_file, "--pane", "findings"))

    def test_mistakes_are_named_and_leave_the_output_alone(self):
        output = folder() / "slide.svg"
        output_of("export", self.run_file, "-o", str(output))
        kept = output.read_text()
        for options, reason in [
                (["--stop", "6"], "only 5 stops"), (["--stop", "0"], "--stop"),
                (["--step", "99999"], "last step"), (["--step", "3:1"], "only 1 launch"),
                (["--step", "-1"], "LAUNCH:STEP"), (["--time", "2"], "no walk-through"),
                (["--time", "nan"], "SECONDS"), (["--size", "80"], "COLUMNSxROWS"),
                (["--size", "5000x24"], "1000x1000"), (["--pane", "x"], "no pane"),
                (["--theme", "pink"], "no theme"), (["--format", "gif"], "svg or txt"),
                (["--stop", "1", "--step", "1"], "only one"), (["--run", "2"], "only 1 run"),
                (["--format", "cast", "--stop", "1"], "choose a moment"),
                (["--format", "txt", "-o", self.run_file], "would overwrite")]:
            with self.subTest(options=options):
                done = tilestep("export", self.run_file, "-o", str(output), *options)
                self.assertEqual(done.returncode, 2)
                self.assertIn(reason, done.stderr)
        self.assertEqual(output.read_text(), kept)


if __name__ == "__main__":
    unittest.main()
