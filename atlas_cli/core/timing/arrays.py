"""The array types that all of timing shares."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Ints = NDArray[np.int32]
Codes = NDArray[np.int8]  # members of an IntEnum
Reals = NDArray[np.float64]
Flags = NDArray[np.bool_]

NONE = -1  # in place of the number of a pin, net, node, tag, clock, table or instance
