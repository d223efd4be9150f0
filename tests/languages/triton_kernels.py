"""Triton kernels that are right, unless the argument names a mistake."""
# mypy: ignore-errors
import sys

import torch
import triton
import triton.language as tl

MISTAKE = "".join(sys.argv[1:])


@triton.jit
def add(x, y, out, n, BLOCK: tl.constexpr, MASKED: tl.constexpr, STEP: tl.constexpr):
    at = tl.program_id(0) * STEP + tl.arange(0, BLOCK)
    total = (
        tl.load(x + at, mask=at < n)
        + tl.load(y + at, mask=at < n)
        + tl.program_id(0) * (BLOCK - STEP)
    )
    tl.store(out + at, total, mask=(at < n) if MASKED else None)  # ! mask overlap


@triton.autotune([triton.Config({"TILE": 16}, num_warps=2, num_stages=3),
                  triton.Config({"TILE": 32}, num_warps=4, num_stages=2)], key=["n"])
@triton.jit
def matmul(a, b, c, n, pitch, TILE: tl.constexpr):
    rows = tl.program_id(0) * TILE + tl.arange(0, TILE)
    columns = tl.program_id(1) * TILE + tl.arange(0, TILE)
    b_tile = tl.make_block_ptr(
        b, (n, n), (n, 1), (0, tl.program_id(1) * TILE), (TILE, TILE), (1, 0)
    )
    total = tl.zeros((TILE, TILE), tl.float32)
    for k in range(0, n, TILE):
        inner = k + tl.arange(0, TILE)
        left = tl.load(a + rows[:, None] * pitch + inner, mask=inner < n)  # ! stride tuning
        total += tl.dot(left, tl.load(b_tile, boundary_check=(0, 1), padding_option="zero"))
        b_tile = tl.advance(b_tile, (TILE, 0))
    tl.store(c + rows[:, None] * n + columns, total, mask=(rows[:, None] < n) & (columns < n))


@triton.jit
def row_sums(table, cells, total):
    again = tl.make_tensor_descriptor(cells, [16, 16], [16, 1], [8, 16])
    row_sum = tl.sum(table.load([tl.program_id(0) * 8, 0]) * again.load([0, 0]))
    tl.atomic_add(total, row_sum)  # ! empty
    if tl.program_id(0) == 1:
        tl.device_print("sum", row_sum)


@triton.jit
def double_in_place(cells, SHIFT: tl.constexpr):
    at = tl.arange(0, 64)
    tl.store(cells + at, 2 * tl.load(cells + at + SHIFT))  # ! shift


def try_add():
    x, y = torch.rand(100, device="cuda"), torch.rand(100).cuda()
    out = torch.empty_like(x)
    add[(4,)](x, y, out, 100, 32, MISTAKE != "mask", 31 if MISTAKE == "overlap" else 32)
    print("add", x.is_cuda, x.cpu().is_cuda, torch.equal(out, x + y))


def try_matmul():
    n = 48 if MISTAKE == "tuning" else 64
    a, b = torch.randint(-3, 4, (2, n, n), device="cuda:0").half()  # neighbours, with no gap
    c = torch.empty(n, n, device=a.device)
    matmul[lambda chosen: (triton.cdiv(n, chosen["TILE"]),) * 2](
        a, b, c, n, n + 16 * (MISTAKE == "stride")
    )
    print("matmul", torch.equal(c, a.float() @ b.float()))


def try_row_sums():
    from triton.tools.tensor_descriptor import TensorDescriptor

    table, total = (
        torch.ones(16, 16, dtype=torch.int32).to("cuda"),
        (torch.empty if MISTAKE == "empty" else torch.zeros)(1, dtype=torch.int32).cuda(),
    )
    triton.set_allocator(lambda size, *_: torch.empty(size, dtype=torch.int8, device="cuda"))
    row_sums[(2,)](TensorDescriptor.from_tensor(table, [8, 16]), table, total, num_warps=1)
    print("total", total.item())


if MISTAKE in ("", "mask", "overlap"):
    try_add()
if MISTAKE in ("", "stride", "tuning"):
    try_matmul()
if MISTAKE in ("", "shift"):
    double_in_place[(1,)](torch.ones(65, device="cuda"), int(MISTAKE == "shift"), num_warps=8)
if MISTAKE in ("", "empty"):
    try_row_sums()
