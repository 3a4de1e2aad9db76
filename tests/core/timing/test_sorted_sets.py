"""Sets as increasing arrays, against Python's own."""

import numpy as np

from atlas_cli.core.timing.sorted_sets import difference, intersection, union, unique


def test_they_agree_with_sets_and_keep_the_type():
    random = np.random.default_rng(1)
    for sizes in random.integers(0, 12, (200, 2)):
        first, second = (random.integers(-1, 9, size, np.int32) for size in sizes)
        one, other = set(first.tolist()), set(second.tolist())
        found = unique(first), *(each(first, second) for each in (union, intersection, difference))
        assert [each.tolist() for each in found] == [
            *map(sorted, (one, one | other, one & other, one - other))
        ]
        assert {each.dtype for each in found} == {first.dtype}
