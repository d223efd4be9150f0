"""`tilestep narrate` on whole lessons and folders, and on what a teacher's file states."""
import shutil
import tempfile
import unittest
from pathlib import Path

from commands import tilestep


class Narrate(unittest.TestCase):
    def setUp(self):
        self.root = Path(tempfile.mkdtemp(prefix="tilestep course "))
        self.addCleanup(shutil.rmtree, self.root)
        self.course = self.root / "scenarios"
        (self.course / "recordings").mkdir(parents=True)
        for lesson in "divergence", "scan":
            shutil.copytree(f"kernels/{lesson}", self.root / "kernels" / lesson)
            shutil.copy(f"scenarios/{lesson}.yaml", self.course)
            for recording in Path("scenarios/recordings").glob(f"{lesson}.*"):
                shutil.copy(recording, self.course / "recordings")

    def narrate_edited(self, lesson, old, new):
        file = self.course / f"{lesson}.yaml"
        self.assertIn(old, file.read_text())
        file.write_text(file.read_text().replace(old, new))
        done = tilestep("narrate", str(file))
        self.assertEqual(done.returncode, 1, done.stderr)
        return done.stderr

    def test_a_folder_gives_every_variant_and_a_name_only_its_own(self):
        done = tilestep("narrate", str(self.course))
        self.assertEqual(done.returncode, 0, done.stderr)
        listed = tilestep("list", "--variants", str(self.course)).stdout.splitlines()
        self.assertEqual([line[3:] for line in done.stdout.splitlines() if line.startswith("== ")],
                         [line.split()[0] for line in listed])
        self.assertRegex(done.stdout, r"78 additions took 16 turns")
        self.assertNotIn("==", tilestep("narrate", f"{self.course}/scan.yaml:in-place").stdout)

    def test_a_finding_that_is_stated_must_be_found(self):
        self.assertIn("divergence:uneven-loop: 'findings' states data-race",
                      self.narrate_edited("divergence", "findings: []", "findings: [data-race]"))

    def test_a_finding_that_is_found_must_be_stated(self):
        self.assertIn("'findings' leaves out data-race",
                      self.narrate_edited("scan", "findings: [data-race]", "findings: []"))

    def test_the_number_of_outcomes_is_tested(self):
        self.assertIn("'outcomes' states one",
                      self.narrate_edited("scan", "outcomes: several", "outcomes: one"))

    def test_counting_on_a_line_that_is_not_there_is_a_mistake(self):
        self.assertIn("no line of the source holds 'total += t'", self.narrate_edited(
            "divergence", 'turns("total += 10")', 'turns("total += t")'))


if __name__ == "__main__":
    unittest.main()
