import numpy as np
import pytest

from atlas_cli.core.timing.lowering.numbering import take


@pytest.mark.parametrize("count", [0, 10, 5_000, 300_001])
@pytest.mark.parametrize("dtype", ["u1", "i4", "V32"])
def test_take_gives_what_numpy_gives(count, dtype):
    random = np.random.default_rng(1)
    values = np.frombuffer(random.bytes(200 * np.dtype(dtype).itemsize), dtype)[::2]
    indices = random.integers(-100, 100, count, np.int32)
    assert take(values, indices).tobytes() == values[indices].tobytes()


@pytest.mark.parametrize("place", [0, -1])
@pytest.mark.parametrize("index", [3, -4])
def test_take_refuses_an_index_outside_the_array_in_either_half(place, index):
    indices = np.zeros(300_000, np.int32)
    indices[place] = index
    with pytest.raises(IndexError):
        take(np.zeros(3, np.int32), indices)
