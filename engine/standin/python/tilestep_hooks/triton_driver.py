"""A driver for Triton, which compiles as it would for the device and launches through tilestep."""
import ctypes
from collections.abc import Callable
from pathlib import Path
from typing import Any, Optional

from . import standin
from .standin import array_of, attribute, module
from .triton_launcher import Launcher, ptx_paths


class Utilities:
    def get_device_properties(self, device: int) -> dict[str, int]:
        return {"max_shared_mem": attribute(standin.MOST_SHARED),
                "max_num_regs": attribute(standin.REGISTERS),
                "multiprocessor_count": attribute(standin.PROCESSORS),
                "warpSize": attribute(standin.WARP_SIZE), "sm_clock_rate": attribute(standin.CLOCK),
                "mem_clock_rate": attribute(standin.MEMORY_CLOCK),
                "mem_bus_width": attribute(standin.BUS_WIDTH)}

    def load_binary(self, name: str, *unused: Any) -> tuple[str, str, int, int, int]:
        """The launcher loads the PTX. The registers are those of the stand-in's occupancy."""
        registers, spills, most_threads = 64, 0, 1024
        return name, name, registers, spills, most_threads

    def set_printf_fifo_size(self, size: int) -> None:
        """tilestep keeps all that is printed."""

    def fill_tma_descriptor(self, address: int, swizzle: int, element_size: int, element_type: int,
                            box: list[int], shape: list[int], strides: list[int],
                            fills_with_nan: int) -> bytes:
        size, no_interleave, promote_128_bytes = 128, 0, 2
        room = ctypes.create_string_buffer(2 * size)
        start = -ctypes.addressof(room) % size
        standin.check(standin.library().cuTensorMapEncodeTiled(
            ctypes.byref(room, start), element_type, len(shape), ctypes.c_void_p(address),
            array_of(ctypes.c_uint64, shape[::-1]),
            array_of(ctypes.c_uint64, [stride * element_size for stride in strides[-2::-1]] + [0]),
            array_of(ctypes.c_uint32, box[::-1]), array_of(ctypes.c_uint32, [1] * len(shape)),
            no_interleave, swizzle, promote_128_bytes, fills_with_nan))
        return room.raw[start:start + size]


def run_once(function: Callable[[], Any], *unused: Any, quantiles: Optional[list[float]] = None,
             return_mode: str = "mean", **more: Any) -> Any:
    function()
    time = standin.no_time()
    if quantiles and len(quantiles) > 1:
        return [time] * len(quantiles)
    return [time] if return_mode == "all" else time


def new_driver() -> Any:
    class Driver(module("triton.backends.nvidia.driver").CudaDriver):  # type: ignore[misc]
        def __init__(self) -> None:
            self.utils, self.launcher_cls = Utilities(), Launcher

        def get_current_device(self) -> int:
            return 0

        def set_current_device(self, device: int) -> None:
            """tilestep runs on one device, and says so if a launch is for another."""

        def get_current_stream(self, device: Optional[int] = None) -> int:
            return int(module(f"{__package__}.torch_calls").current_stream())

        def get_device_capability(self, device: Optional[int] = None) -> tuple[int, int]:
            return standin.capability()

    return Driver()


def try_each_configuration_once() -> None:
    """They all tie, so the first that fits is chosen. No such choice may reach Triton's cache."""
    def tie(launch: Callable[[], None], quantiles: list[float]) -> list[float]:
        launch()
        return [0.0] * len(quantiles)

    tuner = module("triton.runtime.autotuner").Autotuner
    tuner.do_bench = staticmethod(tie)
    tuner.check_disk_cache = lambda self, key, configurations, tune: tune()


def install() -> None:
    def note_ptx(loaded: Any, function: Any, name: str, files: dict[str, str], key: str) -> None:
        ptx_paths[key] = next(Path(path) for file, path in files.items() if file.endswith(".ptx"))

    knobs = module("triton.knobs")
    knobs.runtime.interpret = knobs.compilation.disable_line_info = False
    knobs.runtime.kernel_load_start_hook.add(note_ptx)
    module("triton.runtime.driver")._create_driver = new_driver
    testing = module("triton.testing")
    testing.do_bench = testing.do_bench_cudagraph = run_once
    try_each_configuration_once()
