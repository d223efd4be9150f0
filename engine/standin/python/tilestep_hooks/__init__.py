"""Hands the PTX and the launches of Python's GPU languages to tilestep's stand-in."""
