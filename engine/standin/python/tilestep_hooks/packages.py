"""The packages that have hooks, and the versions with which those are tested."""
from typing import NamedTuple, Optional


class Package(NamedTuple):
    title: str
    distributions: tuple[str, ...]
    known: str
    extras: str = ""
    beside: str = ""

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
        wanted = f"{self.distributions[0]}{self.extras}=={self.known.split()[-1]}.*"
        return f"pip install '{wanted}'{self.beside}"


PACKAGES = {
    "torch": Package("PyTorch", ("torch",), "2.10, 2.11"),
    "triton": Package("Triton", ("triton", "pytorch-triton"), "3.6"),
    "numba": Package("Numba", ("numba-cuda",), "0.30", "[cu13]", " 'numpy<2.5'"),
    "cupy": Package("CuPy", ("cupy-cuda13x", "cupy-cuda12x", "cupy"), "14.2"),
}
