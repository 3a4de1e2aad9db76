import numpy as np
import pytest

from atlas_cli.core.timing.sweep import distribution
from atlas_cli.core.timing.sweep.distribution import Distribution, wilson_interval


def gathered(*parts):
    found = Distribution()
    for part in parts:
        found.add(part)
    return found


def test_quantiles_are_exact_while_the_values_fit():
    values = np.random.default_rng(0).normal(size=5001).round(2) + 0.0
    found = gathered(values[:7], np.array([np.inf]), values[7:])
    for per_mille in (0, 1, 500, 990, 1000):
        assert found.quantile(per_mille) == np.quantile(values, per_mille / 1000, method="inverted_cdf")
    assert found.dropped_bits == 0


def test_memory_is_bounded_and_the_order_does_not_matter(monkeypatch):
    monkeypatch.setattr(distribution, "MOST_VALUES", 1000)
    values = np.random.default_rng(1).normal(0.1, 0.1, 30_000)
    whole = gathered(values)
    for parts in (np.split(values, 30), np.split(np.sort(values)[::-1], 6)):
        other = gathered(*parts)
        assert (other.values.tobytes(), other.counts.tolist()) == (
            whole.values.tobytes(),
            whole.counts.tolist(),
        )
    assert 500 < len(whole.values) <= 1000
    assert whole.counts[whole.values < 0].sum() == (values < 0).sum()
    assert whole.quantile(0) == values.min()
    assert whole.quantile(500) == pytest.approx(np.median(values), rel=2.0 ** (whole.dropped_bits - 52))


def test_wilsons_interval():
    assert wilson_interval(50, 100) == pytest.approx((0.40383, 0.59617), abs=1e-5)
    assert wilson_interval(100, 100) == pytest.approx((0.96301, 1), abs=1e-5)
    assert wilson_interval(0, 100) == pytest.approx((0, 0.03699), abs=1e-5)
