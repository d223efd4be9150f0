"""Compiling users' files: the cache, awkward names and contents, and paths in recordings."""
import json
import os
import subprocess
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import mock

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

    def findings(self, source=None, *options):
        return as_json("check", str(source or self.source), *LAUNCH, *options)["findings"]

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def test_a_header_that_takes_the_place_of_another_is_noticed(self):
        source = self.write("src/k.cu", KERNEL)
        folders = [str(self.write(f"{name}/size.h", f"#define AT {index}\n").parent)
                   for name, index in [("inside", 0), ("outside", 4)]]
        for count, folder in enumerate(folders):
            with mock.patch.dict(os.environ, CPLUS_INCLUDE_PATH=folder):
                self.assertEqual(len(self.findings(source)), count)
        self.assertEqual(self.findings(source, "-I", folders[0]), [])
        self.write("src/size.h", "#define AT 9\n")
        self.assertIn("a[9]", self.findings(source, "-I", folders[0])[0]["message"])

    def test_the_users_code_is_never_taken_for_a_librarys(self):
        store = "__device__ void {}(int *a) {{ a[{}] = 1; }}\n".format
        latin = os.fsdecode(b"caf\xe9.h")
        self.write("app-linux/include/one.h", store("one", 11))
        self.write("app/include/two.h", store("two", 12))
        self.write("app/bin/keep", "")
        self.write(latin, store("three", 13))
        source = self.folder / "K.CU"
        source.write_bytes(os.fsencode(
            f'#include "one.h"\n#include "two.h"\n#include "{latin}"\n'
            f'#line 40 "generated.in"\n{store("four", 14)}'
            "__global__ void k(int *a) { one(a); two(a); three(a); four(a); }\n"))
        found = self.findings(source, "-I", f"{self.folder}/app-linux/include",
                              "-I", f"{self.folder}/app/bin/../include")
        files = {Path(place["file"]).name for each in found for place in each["locations"]}
        self.assertLessEqual({"one.h", "two.h", "caf\ufffd.h", "generated.in"}, files)

    def test_a_template_in_a_header_with_nvccs_own_flags(self):
        header = self.write("k.cuh", "template <class T, int N> __global__ void k(T *a) "
                                     "{ a[N] = 1; }\n")
        found = self.findings(header, "--kernel", "k<unsigned int, 7>", "--expt-relaxed-constexpr",
                              "-std=c++17", "-arch=sm_75")
        self.assertIn("a[7]", found[0]["message"])

    def test_main_in_a_header(self):
        self.write("harness.h", "int main() { return 7; }\n")
        source = self.write("program.cu", '#include "harness.h"\n')
        self.assertEqual(tilestep("run", str(source), "--on", "sim").returncode, 7)

    def test_doctor_gives_a_remedy_for_an_old_driver_or_gpu(self):
        driver = self.write("driver.c", """
            int cuInit(unsigned flags) { return 0; }
            int cuDriverGetVersion(int *version) { *version = 12040; return 0; }
            int cuDeviceGetAttribute(int *to, int what) { *to = what == 75 ? MAJOR : 0; return 0; }
            """)
        nvcc = self.write("nvcc", "#!/bin/sh\necho release 13.0, V13.0.88\n")
        nvcc.chmod(0o755)
        for major, cause in [(8, "newer than the driver (CUDA 12.4)"), (7, "this GPU (sm_70)")]:
            subprocess.run(["cc", "-shared", f"-DMAJOR={major}", driver, "-o",
                            self.folder / "libcuda.so.1"], check=True)
            with mock.patch.dict(os.environ, LD_LIBRARY_PATH=str(self.folder),
                                 TILESTEP_NVCC=str(nvcc)):
                said = tilestep("doctor").stdout
            self.assertIn(cause, said)
            self.assertIn("cuda-nvcc=12.4", said)

    def test_the_cache_drops_what_was_used_longest_ago(self):
        old = self.write("cache/tilestep/" + "0" * 32 + ".ptx", "x" * (2 << 20))
        mine = self.write("cache/tilestep/notes", "x")
        for file in old, mine:
            os.utime(file, (0, 0))
        with mock.patch.dict(os.environ, XDG_CACHE_HOME=str(self.folder / "cache"),
                             TILESTEP_CACHE_MIB="1"):
            self.assertEqual(self.findings(), [])
        self.assertEqual((old.exists(), mine.exists()), (False, True))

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
