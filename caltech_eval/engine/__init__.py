"""Overlap, matching, curves and confusion counts: pure NumPy, with no files and no benchmark names."""
