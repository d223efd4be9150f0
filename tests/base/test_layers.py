"""The engine's folders include only those in the layers above them, so there is no cycle."""
import re
import unittest
from pathlib import Path

ENGINE = Path("engine")
LAYERS = [["base"], ["types"], ["ptx"], ["event"], ["trace", "check", "sim", "gpu"], ["tiles"],
          ["session"], ["toolchain"], ["job"], ["lesson"], ["run"], ["schedule"], ["standin"]]
DEPTH = {folder: depth for depth, folders in enumerate(LAYERS) for folder in folders}
INCLUDE = re.compile(r'^\s*#\s*include\s+"([^"/]+)/[^"]*"', re.MULTILINE)


def forbidden(folder, text):
    """The folders that a file's text includes but may not. Only `gpu` knows the probe."""
    return [used for used in INCLUDE.findall(text)
            if used != folder and (folder, used) != ("gpu", "probe")
            and DEPTH.get(used, len(LAYERS)) >= DEPTH[folder]]


def sources(folder):
    return [path for path in folder.rglob("*") if path.suffix in (".c", ".h")]


class Layers(unittest.TestCase):
    def test_every_folder_has_a_layer(self):
        self.assertEqual({path.name for path in ENGINE.iterdir() if path.is_dir()}, set(DEPTH))

    def test_no_folder_uses_one_beside_or_below_it(self):
        found = {str(path): forbidden(folder, path.read_text())
                 for folder in DEPTH for path in sources(ENGINE / folder)}
        self.assertGreater(len(found), len(DEPTH))
        self.assertEqual({path: used for path, used in found.items() if used}, {})

    def test_a_wrong_include_is_noticed(self):
        text = "".join(f'#include "{name}/x.h"\n' for name in ("ptx", "sim", "run", "..", "cli"))
        self.assertEqual(forbidden("check", text), ["sim", "run", "..", "cli"])

    def test_only_run_opens_a_session(self):
        openers = {str(path.parent) for path in sources(ENGINE) + sources(Path("ui"))
                   if "ts_session_open(" in path.read_text()}
        self.assertEqual(openers, {"engine/session", "engine/run"})


if __name__ == "__main__":
    unittest.main()
