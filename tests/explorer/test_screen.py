"""What the explorer shows, and how keys and clicks change it, with the real binary in tmux."""
import re
import unittest

from commands import require
from recorded import MIRROR, WIDE, awkward, go_to, line_of, recording, step_of
from terminal import DRAG, WHEEL_DOWN, Terminal

READS_TILE = line_of(MIRROR[0], "int seen")
PRINTS = line_of(MIRROR[0], "printf(")


class Explorer(unittest.TestCase):
    size = (160, 48)

    def open(self, *arguments, **options):
        terminal = Terminal(*arguments, **{"size": self.size, **options})
        self.addCleanup(terminal.close)
        terminal.wait_for_run()
        return terminal

    def mirror(self, **options):
        return self.open(recording(*MIRROR), **options)


class AtEverySize:
    def test_three_panes_stand_side_by_side(self):
        screen = self.mirror().screen()
        self.assertRegex(screen, "Threads.*Memory.*printf")
        self.assertRegex(screen.splitlines()[0], r"mirror.cu +simulator .*step 0/\d+")
        self.assertRegex(screen.splitlines()[-1], r"step.*\? help +q quit")

    def test_memory_is_unwritten_until_it_is_written(self):
        terminal = self.mirror()
        self.assertRegex(terminal.screen(), r"tile\[4\].* shared")
        self.assertRegex(terminal.screen(), r"· +· +· +·")
        terminal.press("T", "]")
        terminal.wait_for_match(r"250w +251w +252w +253w")
        terminal.wait_for("the barrier of block 0 opens")
        terminal.press("[")
        self.assertEqual(step_of(terminal.wait_for("about to start")), 0)

    def test_a_step_back_undoes_a_step_on(self):
        terminal = self.mirror()
        terminal.press("T", "]", "Right")
        before = terminal.wait_for(f"reach line {READS_TILE}")
        terminal.press("Right")
        terminal.wait_for("b0 t0-3 read tile[0]…tile[3]")
        terminal.wait_for_match(r"250R +251R +252R +253R")
        terminal.press("Left")
        self.assertEqual(terminal.wait_for("reach line"), before)

    def test_threads_wait_at_the_barrier_and_diverge_at_the_if(self):
        terminal = self.mirror()
        terminal.press("T", "]", "Left")
        terminal.wait_for("b0 ■■■■", "arrive at the barrier")
        terminal.wait_for_match(r"■■■■.*__syncthreads")
        go_to(terminal, str(PRINTS))
        terminal.wait_for(f"b0 t0,2 reach line {PRINTS}")
        terminal.wait_for_match(r"b0 (●◆●◆|◆●◆●)")
        terminal.press("End")
        terminal.wait_for("b0 ××××", "b1 ××××")

    def test_a_printed_line_leads_to_its_moment(self):
        terminal = self.mirror()
        terminal.press("End")
        terminal.click(*terminal.find("t2 saw 251"))
        terminal.wait_for('b0 t2 prints "saw 251"')
        terminal.press("{")
        terminal.wait_for_match(r't0 prints "saw 25[37]"')

    def test_any_pane_fills_the_screen(self):
        terminal = self.mirror()
        terminal.press("z")
        titles = ["Source", "Threads", "Vars", "Memory", "printf", "Timeline"]
        for title in titles:
            screen = terminal.wait(lambda shown: f"[{title}]" in shown and "┬" not in shown, title)
            self.assertEqual([other for other in titles if f"─ {other} " in screen], [])
            terminal.press("Tab")
        terminal.press("Escape")
        terminal.wait_for("Threads", "Memory")

    def test_a_large_launch_scrolls_and_zooms_out(self):
        terminal = self.open(recording(*WIDE))
        terminal.wait_for("row 1024 ◀ next data[0:1024]")
        terminal.press("m")
        go_to(terminal, "b39 t1023")
        terminal.wait_for("w31 ", "t1023", "following b39")
        terminal.press("End")
        go_to(terminal, "data[40959]")
        terminal.wait_for("[40959] = 39936")
        terminal.press("z", "-")
        terminal.wait_for_match("▁.*\n(.*\n)*.*█")
        terminal.press("BTab", "BTab", "-")
        terminal.wait_for("each block's progress", "×" * 32)
        terminal.press("a")
        terminal.wait_for_match("b39 ▁+▂+▃+▄+▅+▆+▇+█+")


class Small(AtEverySize, Explorer):
    size = (80, 24)


class Large(AtEverySize, Explorer):
    def test_variables_show_across_threads(self):
        terminal = self.mirror()
        go_to(terminal, "b1 t1")
        terminal.press("t")
        go_to(terminal, str(line_of(MIRROR[0], "return doubled")))
        screen = terminal.wait_for_match(r"doubled +514 +512 +510 +508")
        self.assertRegex(screen, r"mine +&in\[4\] +&in\[5\] +&in\[6\] +&in\[7\]")
        self.assertIn("following t1", screen)
        terminal.press("#")
        terminal.wait_for_match(r"doubled +0x0*202 ")

    def test_threads_take_the_colour_of_a_variable(self):
        terminal = self.mirror()
        terminal.press("End", "a")
        terminal.wait_for("by t ", "b0 0123", "b1 0123")
        terminal.click(*terminal.find("seen  "))
        terminal.wait_for("by seen", "b0 ▄▃▂▁")

    def test_struct_fields_take_a_row_each(self):
        terminal = self.mirror()
        terminal.press("End")
        terminal.wait_for_match(r"\.y +0w? +0\.5w? +1w? +1\.5")

    def test_a_cell_and_its_threads_highlight_each_other(self):
        terminal = self.mirror()
        terminal.press("T", "]", "Right", "Right")
        terminal.click(*terminal.find("252R"))
        terminal.wait_for("tile[2] = 252", "b0 ●R●●")
        terminal.press("Escape")
        x, y = terminal.find("b0 ●●●●")
        terminal.click(x + len("b0 "), y)
        underlined = r"\x1b\[(?:\d;)*4m(?:\x1b\[[\d;]*m)*(25\d)"
        terminal.wait(lambda _: re.findall(underlined, terminal.styled_screen()) == ["253"], "253")

    def test_breakpoints_on_a_line_and_on_a_cell(self):
        terminal = self.mirror()
        terminal.click(*terminal.find("int seen"))
        terminal.press("b", ")")
        first = step_of(terminal.wait_for(f"reach line {READS_TILE}", "◉"))
        terminal.press(")")
        terminal.wait(lambda screen: step_of(screen) > first, "the other block")
        terminal.press("(")
        terminal.wait_for(f"step {first}/")
        terminal.press("B")
        go_to(terminal, "out[5]")
        terminal.press("b", "s", "s", "s", "Space")
        terminal.wait_for("Stopped at a breakpoint", "b1 t0-3 write out[4]…out[7]", "out[5] = 512")

    def test_playing_ends_with_the_run(self):
        terminal = self.mirror()
        terminal.press("s", "s", "s", "Space")
        terminal.wait_for_match(r"step (\d+)/\1 *\n(.*\n)*.*space play")

    def test_a_wrong_destination_says_what_there_is(self):
        terminal = self.mirror()
        for place, complaint in [("t4", "threads go from 0 to 3"), ("tile[9]", "has type int[4]"),
                                 ("nowhere", 'Cannot go to "nowhere"')]:
            go_to(terminal, place)
            terminal.wait_for(complaint)

    def test_the_timeline_scrubs_and_the_wheel_scrolls(self):
        terminal = self.mirror()
        _, y = terminal.find("Timeline")
        terminal.click(40, y + 1)
        middle = step_of(terminal.wait_until_gone("step 0/"))
        terminal.click(100, y + 1, DRAG)
        terminal.wait(lambda screen: step_of(screen) > middle, "a later step")
        terminal.click(*terminal.find("tile[4] shared"), WHEEL_DOWN)
        terminal.wait_for("[Memory]")

    def test_help_comes_from_the_key_table(self):
        terminal = self.mirror()
        terminal.click(*terminal.find("? help"))
        terminal.wait_for_match(r"Right > +one event on")
        terminal.press("Escape")
        terminal.wait_for("Threads")

    def test_another_seed_is_another_run(self):
        terminal = self.mirror()
        terminal.press("r")
        terminal.wait_for("simulator, seed 1")
        terminal.wait_for_run()
        terminal.press("u", "Up", "Enter")
        terminal.wait_until_gone("seed 1")


class BadEndings(Explorer):
    def test_a_skipped_access_says_so(self):
        terminal = self.open(recording(*awkward("stray", "data=zeros:4")))
        terminal.press("End")
        for _ in range(6):
            screen = terminal.wait_for("step")
            if "would write" in screen:
                break
            terminal.press("Left")
            terminal.wait_until_gone(f"step {step_of(screen)}/")
        self.assertIn("t2-3 would write data[4]…data[5]: out of bounds, skipped", screen)
        self.assertIn("X skipped data[4]…[5]", screen)

    def test_a_failed_assert_shows_its_thread(self):
        terminal = self.open(recording(*awkward("asserts", "data=iota:4")))
        terminal.press("End")
        terminal.wait_for("aborted", "data[threadIdx.x] < 3")
        terminal.wait_for_match(r"w0 ...!")

    def test_a_run_past_its_budget_is_cut_off(self):
        terminal = self.open(*awkward("endless", "flag=zeros:2"), "--on", "sim",
                             "--max-events", "500")
        self.assertIn("cut off", terminal.screen().splitlines()[0])

    def test_an_endless_run_can_be_explored_and_cancelled(self):
        with Terminal(*awkward("endless", "flag=zeros:2"), "--on", "sim",
                      "--max-events", "9000000000") as terminal:
            terminal.glimpse("step 0/[1-9].*Ctrl-C cancel")
            terminal.press("Right", "C-c")
            terminal.wait_for("cancelled", "step 1/")

    def test_end_pressed_during_a_run_leads_to_its_last_step(self):
        with Terminal(*awkward("endless", "flag=zeros:2"), "--on", "sim",
                      "--max-events", "9000000000") as terminal:
            terminal.glimpse("step 0/[1-9].*Ctrl-C cancel")
            terminal.press("End")
            terminal.glimpse(r"step ([1-9]\d*)/(?!\1\b)")
            terminal.press("C-c")
            terminal.wait_for_match(r"cancelled.*step (\d+)/\1\b")

    def test_escape_codes_stay_inert(self):
        terminal = self.open(recording(*awkward("shouts", "data=zeros:1", threads=1)))
        terminal.press("}")
        terminal.wait_for("^[]0;title^G^[[2J�0 日本語 é", "naïve 漢字", "Threads")
        self.assertNotEqual(terminal.ask("pane_title"), "title")

    def test_a_target_that_cannot_run_leaves_its_message(self):
        with Terminal(MIRROR[0], "--on", "sim", size=self.size) as terminal:
            self.assertNotEqual(terminal.wait_for_exit(), 0)
            self.assertEqual(terminal.ask("alternate_on"), "0")
            self.assertIn("--arg", terminal.tmux("capture-pane", "-p", "-S", "-"))


if __name__ == "__main__":
    require("tmux", "nvcc")
    unittest.main()
