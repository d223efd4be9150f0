"""Makes one slip at a time in the kernels of working.cu, and counts how often `check --reference`
names its line. Run it for the table; add --plain to compare with the plain_ kernels."""
import re
import sys
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

from commands import as_json

WORKING = Path(__file__).resolve().with_name("working.cu")
LAUNCHES = {
    "gemm": "--grid 3,3 --block 8,8 --arg a=random:24x20 --arg b=random:20x24 --arg c=uninit:24x24 "
            "--arg m=24 --arg n=24 --arg k=20",
    "blocked": "--grid 2,2 --block 64 --arg a=random:1024 --arg b=random:1024 --arg c=random:1024 "
               "--arg n=32 --arg beta=0.5",
    "convolve": "--grid 3,2 --block 8,8 --arg in=random:16x24 --arg weights=random:9 "
                "--arg out=uninit:16x24 --arg width=24 --arg height=16",
    "scan": "--grid 2 --block 128 --arg in=random:256 --arg out=uninit:256",
    "attend": "--grid 2 --block 8 --arg q=random:16x4 --arg k=random:16x4 --arg v=random:16x4 "
              "--arg out=uninit:16x4 --arg length=16",
}


class Slip(NamedTuple):
    kernel: str
    name: str
    right: str
    wrong: str


SLIPS = [
    Slip("gemm", "row_stride", "b[(first + y) * n + column]", "b[(first + y) * k + column]"),
    Slip("gemm", "last_tile", "step < (k + TILE - 1) / TILE", "step < k / TILE"),
    Slip("gemm", "transposed_read", "b_tile[i][x];", "b_tile[x][i];"),
    Slip("gemm", "transposed_fill", "a_tile[y][x] =", "a_tile[x][y] ="),
    Slip("gemm", "short_loop", "i < TILE;", "i < TILE - 1;"),
    Slip("gemm", "overwritten_sum", "sum += a_tile", "sum = a_tile"),
    Slip("gemm", "transposed_store", "c[row * n + column]", "c[column * n + row]"),
    Slip("gemm", "wrong_guard", "if (row < m && column < n)", "if (row < k && column < n)"),
    Slip("blocked", "tile_not_advanced", "a[t / 4 * n + first + t % 4]", "a[t / 4 * n + t % 4]"),
    Slip("blocked", "block_offset", "b += blockIdx.x * 16", "b += blockIdx.y * 16"),
    Slip("blocked", "result_register", "= sums[r][s] + beta", "= sums[s][r] + beta"),
    Slip("blocked", "short_depth", "i < 4;", "i < 3;"),
    Slip("blocked", "register_index", "left[r] * right[s]", "left[r] * right[r]"),
    Slip("blocked", "thread_offset", "b_tile[i][across + r]", "b_tile[i][down + r]"),
    Slip("blocked", "beta_dropped", "sums[r][s] + beta * *cell", "sums[r][s]"),
    Slip("convolve", "flipped_filter", "weights[r * 3 + s]", "weights[s * 3 + r]"),
    Slip("convolve", "image_stride", "in[row * width + column]", "in[row * height + column]"),
    Slip("convolve", "halo_shift", "i % (TILE + 2) - 1;", "i % (TILE + 2);"),
    Slip("convolve", "edge_test", "row >= 0 &&", "row > 0 &&"),
    Slip("scan", "short_reach", "reach < 32", "reach < 16"),
    Slip("scan", "lane_test", "lane >= reach", "lane > reach"),
    Slip("scan", "own_total", "earlier < warp", "earlier <= warp"),
    Slip("scan", "first_lane_total", "lane == 31", "lane == 0"),
    Slip("scan", "block_ignored", "in[blockIdx.x * blockDim.x + threadIdx.x]", "in[threadIdx.x]"),
    Slip("attend", "values_from_keys", "= v[(first + t)", "= k[(first + t)"),
    Slip("attend", "mask_too_wide", "first + j <= query", "j <= query"),
    Slip("attend", "not_rescaled", "sums[d] * fade + weight", "sums[d] + weight"),
    Slip("attend", "not_scaled", "score *= rsqrtf(HEAD)", "score *= sqrtf(HEAD)"),
    Slip("attend", "overflow", "expf(score - higher)", "expf(score - highest)"),
]


def write_slips(path: Path) -> dict[str, int]:
    """Writes a kernel for each slip, and returns the line of each."""
    working = WORKING.read_text()
    text = "".join(re.findall(r"^#define .*\n", working, re.M))
    lines = {}
    for slip in SLIPS:
        kernel = re.findall(rf"^__global__ void {slip.kernel}\(.*?^}}\n", working, re.M | re.S)[0]
        assert kernel.count(slip.right) == 1, slip.name
        lines[slip.name] = (text + kernel[:kernel.index(slip.right)]).count("\n") + 1
        text += kernel.replace(slip.right, slip.wrong).replace(slip.kernel, slip.name, 1)
    path.write_text(text)
    return lines


def check(path: Path, slip: Slip, *options: str) -> Any:
    return as_json("check", str(path), "--kernel", slip.name, *LAUNCHES[slip.kernel].split(),
                   *options)


def wrong_result(report: Any) -> Any:
    return next(each for each in report["findings"] if each["kind"] == "wrong-result")


def main() -> None:
    prefix = "plain_" if "--plain" in sys.argv else ""
    options = [word for word in sys.argv[1:] if word != "--plain"]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "slips.cu")
        lines, named = write_slips(path), 0
        for slip in SLIPS:
            found = wrong_result(check(path, slip, "--reference",
                                       f"{WORKING}:{prefix}{slip.kernel}", *options))
            line = found["locations"][0]["line"] if found["locations"] else 0
            named += line == lines[slip.name]
            print(f"{'ok  ' if line == lines[slip.name] else 'MISS'} {slip.name}: slip at "
                  f"{lines[slip.name]}, named {line}\n"
                  f"     {found['message']}\n     {found['reason']}")
    print(f"{named} of {len(SLIPS)} named")


if __name__ == "__main__":
    main()
