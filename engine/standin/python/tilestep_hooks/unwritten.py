"""Fills what a framework makes empty with a mark. A launch takes what holds it to have no value."""
import ctypes

from . import standin

MARK = 0x7FE57FD3  # a NaN as float32, float16 and bfloat16
WORD = 4


def mark_on_host(address: int, size: int) -> None:
    size -= size % WORD
    done = min(size, WORD)
    ctypes.memmove(address, MARK.to_bytes(WORD, "little"), done)
    while done < size:
        ctypes.memmove(address + done, address, min(done, size - done))
        done *= 2


def mark_on_gpu(address: int, size: int, stream: int) -> None:
    """Behind the stream's earlier use of the memory, and over before another stream can use it."""
    driver, handle = standin.gpu_driver(), ctypes.c_void_p(stream)
    context, is_capturing = ctypes.c_void_p(), ctypes.c_int()
    driver.cuCtxGetCurrent(ctypes.byref(context))
    if not context:  # a cached block takes no call that would have bound this thread
        driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)
        driver.cuCtxSetCurrent(context)
    words = ctypes.c_size_t(size // WORD)
    if not words or driver.cuStreamIsCapturing(handle, ctypes.byref(is_capturing)) or is_capturing:
        return
    if driver.cuMemsetD32Async(ctypes.c_uint64(address), MARK, words, handle):
        standin.tell("Empty memory on the GPU could not be marked, so it counts as written.", True)
    driver.cuStreamSynchronize(handle)
