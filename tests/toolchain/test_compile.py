"""Compiling users' files: the cache, awkward names and contents, and paths in recordings."""
import json
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from commands import as_json, require, tilestep

KERNEL = '#include "size.h"\n__global__ void fill(int *a)\n{\n\ta[AT] = 1; // déjà\n}\n'
LAUNCH = ["--on", "sim", "--block", "1", "--arg", "a=zeros:4"]


class Compiling(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory(prefix="a födder ")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.source = self.folder / "my kernel é.cu"
        self.source.write_bytes(b"\xef\xbb\xbf" + KERNEL.replace("\n", "\r\n").encode())
        self.set_index(3)

    def set_index(self, index):
        (self.folder / "size.h").write_text(f"#define AT {index}\n")

    def findings(self, source=None):
        return as_json("check", str(source or self.source), *LAUNCH)["findings"]

    def test_a_changed_header_is_compiled_again(self):
        self.assertEqual(self.findings(), [])
        self.set_index(4)
        place = self.findings()[0]["locations"][0]
        self.assertEqual((place["file"], place["line"]), ("my kernel é.cu", 4))

    def test_many_checks_share_a_cold_cache(self):
        self.set_index(5)
        with ThreadPoolExecutor(6) as pool:
            reports = list(pool.map(lambda _: self.findings(), range(6)))
        self.assertEqual([[f["kind"] for f in found] for found in reports], [["out-of-bounds"]] * 6)

    def test_a_recording_holds_no_absolute_path(self):
        recording = str(self.folder / "run.tstep")
        tilestep("record", str(self.source), *LAUNCH, "-o", recording)
        lines = [json.loads(line) for line in tilestep("dump", recording).stdout.splitlines()]
        self.assertGreater(len(lines), 5)
        self.assertNotIn("födder", json.dumps(lines, ensure_ascii=False))

    def test_a_name_that_a_shell_would_expand_is_refused(self):
        marker = Path("expanded")
        risky = self.source.rename(self.folder / "$(touch expanded).cu")
        done = tilestep("check", str(risky), *LAUNCH)
        self.assertIn("cannot safely take", done.stderr)
        self.assertFalse(marker.exists())

    def test_plain_ptx_is_its_own_source(self):
        ptx = self.folder / "plain.ptx"
        ptx.write_text(""".version 8.0
            .target sm_80
            .address_size 64
            .entry fill(.param .u64 cells) { .reg .b64 %p;
                ld.param.u64 %p, [cells];
                st.global.f32 [%p+16], 1.5;
            }""")
        found = as_json("check", str(ptx), "--on", "sim", "--block", "1", "--arg", "param0=zeros:4")
        self.assertIn("param0[4]", found["findings"][0]["message"])
        self.assertEqual(found["findings"][0]["locations"][0]["line"], 6)


if __name__ == "__main__":
    require("nvcc")
    unittest.main()
