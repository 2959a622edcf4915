"""Detection, classification and segmentation metrics that equal each benchmark's own program."""

import lazy_loader

# The public names are listed in __init__.pyi. Each is imported on first use, so that a command
# pays only for what it needs.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
