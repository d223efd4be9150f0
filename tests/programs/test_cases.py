"""Holds tilestep to the programs in cases/.

Line 1 of each gives the finding expected (model-labelled), and `// !` marks the lines involved.
NAME.ok.out is what NAME.ok.cu printed natively on a Hopper GPU.
"""
import os
import unittest
from concurrent.futures import ThreadPoolExecutor

from support import HERE, check, lines_of, main, marked_lines, tilestep


def each_case(pattern, work):
    cases = sorted((HERE / "cases").glob(pattern))
    assert cases
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(zip(cases, pool.map(work, cases)))


class Cases(unittest.TestCase):
    def test_each_bug_is_found_at_its_line(self):
        for case, report in each_case("*.bug.cu", check):
            with self.subTest(case.name):
                kinds = case.read_text().splitlines()[0].split(":")[1].replace(",", " ").split()
                matching = [found for found in report["findings"] if found["kind"] in kinds]
                self.assertEqual(report["status"], 1)
                self.assertTrue(any(lines_of(found) & marked_lines(case) for found in matching),
                                report)

    def test_each_fix_is_clean(self):
        for case, report in each_case("*.ok.cu", check):
            with self.subTest(case.name):
                self.assertEqual((report["status"], report["complete"], report["findings"]),
                                 (0, True, []))

    def test_each_fix_prints_what_the_gpu_printed(self):
        for case, result in each_case("*.ok.cu", lambda case: tilestep("run", case)):
            with self.subTest(case.name):
                self.assertEqual(result.stdout, case.with_suffix(".out").read_text())
                self.assertEqual(result.returncode, 0)


if __name__ == "__main__":
    main()
