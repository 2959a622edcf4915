"""NumPy's .npy files."""

import io
import os

import numpy as np

from caltech_eval.boxes import Array
from caltech_eval.errors import parsing
from caltech_eval.files.file import File

NPY_MAGIC = b"\x93NUMPY"


def load_npy(file: File) -> Array:
    with parsing(file.where, "an array of numbers or text, without pickles"):
        if file.compression or not os.path.isfile(file.where):
            return np.load(io.BytesIO(file.read()))
        return np.asarray(np.load(file.where, mmap_mode="c"))  # "c" never writes to the file
