"""Installs each hook when the script imports its package. Until then nothing else is loaded."""
import importlib
import sys
from typing import Any

HOOKS = {"torch": "torch_calls", "torch.utils.cpp_extension": "torch_extensions",
         "triton": "triton_driver", "numba.cuda": "numba_kernels", "cupy": "cupy_kernels"}


class HookingLoader:
    def __init__(self, loader: Any, name: str) -> None:
        self.loader, self.name = loader, name

    def __getattr__(self, name: str) -> Any:
        return getattr(self.loader, name)

    def exec_module(self, module: Any) -> None:
        from . import standin
        module.__loader__ = module.__spec__.loader = self.loader
        standin.prepare_for(self.name)
        self.loader.exec_module(module)
        with standin.hook_of(self.name.partition(".")[0]):
            importlib.import_module(f"{__package__}.{HOOKS[self.name]}").install()


class Finder:
    def find_spec(self, name: str, path: Any, target: Any = None) -> Any:
        if name not in HOOKS:
            return None
        for finder in sys.meta_path:
            spec = None if finder is self else finder.find_spec(name, path, target)
            if spec and spec.loader:
                spec.loader = HookingLoader(spec.loader, name)  # type: ignore[assignment]
                return spec
        return None


def watch() -> None:
    sys.meta_path.insert(0, Finder())
