"""The call stack, stepping over and out, search, and values as the source has them."""
import unittest

from checking import check
from commands import require
from recorded import go_to, line_of, recording
from terminal import Terminal

SOURCE = "tests/explorer/calls.cu"
CALLS = (SOURCE, "--block", "4", "--arg", "out=zeros:4", "--arg", "limit=7", "--arg", "param0=0",
         "--arg", "param1=0")


class Debugging(unittest.TestCase):
    def open_at(self, text):
        terminal = Terminal(recording(*CALLS), size=(160, 48))
        self.addCleanup(terminal.close)
        terminal.wait_for_run()
        go_to(terminal, str(line_of(SOURCE, text)))
        terminal.wait_for_match(f"▶ +{text}")
        return terminal

    def test_the_stack_has_inlined_frames_and_can_be_left(self):
        terminal = self.open_at("int found")
        terminal.press("U")
        terminal.wait_for_match(
            r"fetch inlined .*int found.*\n +twice .*int once.*\n +calls .*int near")
        terminal.press("Escape")
        terminal.wait_until_gone("innermost")
        for line in ("int once", "int near"):
            terminal.press("^")
            terminal.wait_for_match(f"▶ +{line}")
        terminal.press("^")
        terminal.wait_for("is in no call")

    def test_a_step_over_stays_in_its_function(self):
        terminal = self.open_at("int near")
        for line in ("int far", "near . far"):
            terminal.press("F10")
            terminal.wait_for_match(f"▶ +{line}")

    def test_a_search_goes_round_its_matches(self):
        terminal = self.open_at("int near")
        terminal.type("/TWICE")
        terminal.press("Enter")
        terminal.wait_for('no "TWICE"')
        terminal.type("/twice(")
        for key, match in (("Enter", 3), ("n", 1), ("N", 3), ("N", 2)):
            terminal.press(key)
            terminal.wait_for(f"line {match} of 3")

    def test_values_and_names_read_as_in_the_source(self):
        screen = self.open_at("int near").screen()
        for row in (r"turn +Left +Right", r"flags.count +100", r"flags.slope +-3", r"halves.x +1.5",
                    r"brains.y +0 +1 +2", r"a_name_of_some_length\[1\] +2",
                    r"second +&a_name_of_some_length\[1\]", r"limit +7", r"out +&out\[0\]"):
            self.assertRegex(screen, row)
        self.assertRegex(screen, r" - +cells\[threadIdx.x \* 33\]")
        self.assertNotRegex(screen, r" - +cells\[threadIdx.x\] =")

    def test_a_functions_costs_are_split_by_call(self):
        costs = check(recording(*CALLS))["costs"]
        fetch = next(each for each in costs if each["line"] == line_of(SOURCE, "int found"))
        self.assertEqual([(call["line"], call["conflicts"]) for call in fetch["calls"]],
                         [(line_of(SOURCE, "int near"), 0), (line_of(SOURCE, "int far"), 3)])
        terminal = self.open_at("int near")
        terminal.press("c")
        terminal.wait_for_match(r" 3 .*from +\d+│ int far")


if __name__ == "__main__":
    require("nvcc", "tmux")
    unittest.main()
