"""Launches in PyTorch's streams. Only those that are marked race with an earlier one."""
# mypy: ignore-errors
import threading

import torch
import triton
import triton.language as tl


@triton.jit
def count(cells):
    at = tl.arange(0, 32)
    tl.store(cells + at, tl.load(cells + at) + 1)


def started():
    busy, idle = torch.zeros(2, 32, device="cuda")
    torch.cuda.synchronize()
    with torch.cuda.stream(side):
        count[(1,)](busy, num_warps=1)
    return busy, idle


def poll(work):
    while not work.query():
        pass


def in_side_stream(look):
    with torch.cuda.stream(side):
        look()


def in_thread(wait):
    thread = threading.Thread(target=wait)
    thread.start()
    thread.join()


side, main = torch.cuda.Stream(), torch.cuda.current_stream()
for wait in (torch.cuda.synchronize, side.synchronize, lambda: main.wait_stream(side),
             lambda: side.record_event().synchronize(), lambda: side.record_event().wait(),
             lambda: poll(side), lambda: poll(side.record_event()),
             lambda: in_thread(side.synchronize), lambda: in_side_stream(busy.tolist),
             lambda: in_side_stream(busy.cpu)):
    busy, idle = started()
    wait()
    count[(1,)](busy, num_warps=1)

for _ in range(3):  # new memory is not the old, wherever it lies
    with torch.cuda.stream(torch.cuda.Stream()):
        scratch = torch.zeros(32, device="cuda")
        scratch.record_stream(side)
        count[(1,)](scratch, num_warps=1)
        del scratch

busy, idle = started()
count[(1,)](idle, num_warps=1)
count[(1,)](busy, num_warps=1)  # ! streams

busy, idle = started()
side.wait_stream(main)
main.synchronize()
count[(1,)](busy, num_warps=1)  # ! streams
