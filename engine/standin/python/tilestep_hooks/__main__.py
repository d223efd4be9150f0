"""For `tilestep doctor`: a line for each language, with fields between tabs."""
from .packages import PACKAGES

for package in PACKAGES.values():
    version = package.installed()
    print(package.title, version or "", package.known, int(package.is_known()), package.command,
          sep="\t")
