"""Python runs this at its start, since tilestep puts this folder first on PYTHONPATH."""
import importlib.machinery
import importlib.util
import os
import sys

from tilestep_hooks import imports


def run_displaced_module() -> None:
    """The environment may have a sitecustomize of its own."""
    here = os.path.dirname(__file__)
    spec = importlib.machinery.PathFinder.find_spec(
        __name__, [folder for folder in sys.path if os.path.abspath(folder) != here])
    if spec and spec.loader:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


imports.watch()
run_displaced_module()
