import numpy as np

from atlas_cli.core.timing.analysis.ranking import least
from atlas_cli.core.timing.analysis.summary.histogram import Bin, histogram


def test_bins_are_round_and_zero_passes():
    assert histogram(np.array([-1e-9, 0.0, np.nan, 0.001, 0.0008])) == (
        Bin(-0.0002, 0.0, 1),
        Bin(0.0, 0.0002, 1),
        Bin(0.0002, 0.0004, 0),
        Bin(0.0004, 0.0006, 0),
        Bin(0.0006, 0.0008, 0),
        Bin(0.0008, 0.001, 1),
        Bin(0.001, 0.0012, 1),
    )


def test_any_slacks_fill_a_few_bins_with_the_failures_apart():
    generator = np.random.default_rng(1)
    for _ in range(200):
        scale = 10.0 ** generator.integers(-9, 12)
        slacks = generator.normal(generator.normal(), 1, generator.integers(1, 50)) * scale
        bins = histogram(slacks)
        assert len(bins) <= 11 and sum(each.count for each in bins) == len(slacks)
        assert sum(each.count for each in bins if each.from_ns < 0) == (slacks < 0).sum()


def test_the_least_are_those_of_a_stable_sort_without_the_missing():
    generator = np.random.default_rng(2)
    for count in range(12):
        values = generator.choice([-1.0, 0.0, 2.5, np.nan, np.inf], 10)
        present = np.flatnonzero(np.isfinite(values)).tolist()
        assert least(values, count).tolist() == sorted(present, key=values.__getitem__)[:count]


def test_a_few_far_slacks_do_not_leave_all_others_in_one_bin():
    generator = np.random.default_rng(3)
    for _ in range(100):
        crowd = generator.normal(generator.normal(), 10.0 ** generator.uniform(-2, -1), 1000)
        slacks = np.append(crowd, generator.normal(0, 10, 20)).round(generator.choice([3, 9]))
        bins = histogram(slacks)
        assert max(each.count for each in bins) <= 0.6 * len(slacks) and len(bins) <= 30
        assert [each.to_ns for each in bins[:-1]] == [each.from_ns for each in bins[1:]]
        assert sum(each.count for each in bins if each.from_ns < 0) == (slacks < 0).sum()
        for each in bins:
            below, above = (
                ((each.from_ns - margin <= slacks) & (slacks < each.to_ns + margin)).sum()
                for margin in (-1e-12, 1e-12)
            )
            assert below <= each.count <= above
    assert [each.count for each in histogram(np.array([0.25, 9.0]), np.array([99, 1])) if each.count] == [
        99,
        1,
    ]
