"""The packages that have hooks, and the versions with which those are tested."""
from typing import NamedTuple, Optional


class Package(NamedTuple):
    title: str
    distributions: tuple[str, ...]
    known: str
    extras: str = ""

    def installed(self) -> Optional[str]:
        from importlib import metadata
        for name in self.distributions:
            try:
                return metadata.version(name)
            except metadata.PackageNotFoundError:
                continue
        return None

    def is_known(self) -> bool:
        return ".".join((self.installed() or "").split(".")[:2]) in self.known.split(", ")

    @property
    def command(self) -> str:
        return f"pip install '{self.distributions[0]}{self.extras}=={self.known.split()[-1]}.*'"


PACKAGES = {
    "torch": Package("PyTorch", ("torch",), "2.10, 2.11"),
    "triton": Package("Triton", ("triton", "pytorch-triton"), "3.6"),
    "numba": Package("Numba", ("numba-cuda",), "0.30", "[cu13]"),
    "cupy": Package("CuPy", ("cupy-cuda13x", "cupy-cuda12x", "cupy"), "14.2"),
}
