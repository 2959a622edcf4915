"""IoU, matching, curves and confusion counts: plain NumPy, with no files and no benchmarks."""
