"""Apply a protocol: to loaded boxes, to several files, or inside a training loop."""
