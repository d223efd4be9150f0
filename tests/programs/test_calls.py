"""The stand-in runtime against the real one.

Each .out file in calls/ is what its program printed natively, with CUDA 13.0 on a Hopper GPU.
"""
import unittest

from support import HERE, check, main, tilestep

CALLS = HERE / "calls"


class Calls(unittest.TestCase):
    maxDiff = None

    def assert_prints(self, expected, program, *arguments):
        result = tilestep("run", CALLS / program, "--", *arguments)
        self.assertEqual(result.stdout, (CALLS / expected).read_text(), result.stderr)
        self.assertEqual(result.returncode, 0)
        return result

    def assert_works_and_is_clean(self, name):
        self.assert_prints(f"{name}.out", f"{name}.cu")
        report = check(CALLS / f"{name}.cu")
        self.assertEqual((report["findings"], report["complete"]), ([], True))

    def test_wrong_calls_get_cudas_codes(self):
        self.assert_prints("errors.out", "errors.cu")

    def test_a_failed_kernel_fails_every_later_call(self):
        for way in ("null", "misaligned", "trap"):
            with self.subTest(way):
                self.assert_prints(f"sticky-{way}.out", "sticky.cu", way)

    def test_a_failed_assert_is_printed(self):
        result = self.assert_prints("sticky-assert.out", "sticky.cu", "assert")
        self.assertIn("insist: block: [0,0,0], thread: [0,0,0] Assertion `value == 1` failed.",
                      result.stderr)

    def test_every_kind_of_memory(self):
        self.assert_works_and_is_clean("memory")

    def test_streams_events_and_threads(self):
        self.assert_works_and_is_clean("streams")

    def test_textures_and_surfaces(self):
        self.assert_works_and_is_clean("textures")

    def test_thrust(self):
        self.assert_works_and_is_clean("thrust")


if __name__ == "__main__":
    main()
