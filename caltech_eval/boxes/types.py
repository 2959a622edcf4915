from typing import Any

import numpy as np

Array = np.ndarray[Any, np.dtype[Any]]
# The same type under names that tell a reader what a column holds.
Floats = Array
Ints = Array
Bools = Array
