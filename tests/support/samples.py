"""Monte Carlo as docs/sweep.md defines it, one sample at a time, and random checks to try it on."""

import math
import struct

import numpy as np

from atlas_cli.backends.sampling import SampleSource
from atlas_cli.core.timing.problem.native import struct_type
from tests.support import plain_timer
from tests.support.random_problems import problem_of

WORD = 2**32 - 1
CHECK = struct_type("Check")


def philox(left, right, key):
    for _ in range(10):
        product = left * 0xD256D193
        left, right, key = product >> 32 ^ right ^ key, product & WORD, key + 0x9E3779B9 & WORD
    return left << 32 | right


def polynomial(x, *coefficients):
    return coefficients[0] + x * polynomial(x, *coefficients[1:]) if coefficients[1:] else coefficients[0]


def tail_of(random):
    return ((random >> 13) + 0.5) / 2**52


def normal_from(random):
    m, exponent = math.frexp(tail_of(random))
    if m < struct.unpack("<d", struct.pack("<Q", 0x3FE6A09E667F3BCD))[0]:
        m, exponent = 2 * m, exponent - 1
    z = (m - 1) / (m + 1)
    t = math.sqrt(-2 * (exponent * math.log(2) + z * polynomial(z * z, 2, 2 / 3, 2 / 5, 2 / 7, 2 / 9)))
    above = polynomial(t, 0.322232431088, 1.0, 0.342242088547, 0.0204231210245, 0.453642210148e-4)
    below = polynomial(t, 0.099348462606, 0.588581570495, 0.531103462366, 0.10353775285, 0.38560700634e-2)
    return (t - above / below) * (-1 if random & 1 else 1)


def cell_factor(variation, sample, cell):
    def draw(stream, sigma):
        return max(1 + sigma * normal_from(philox(sample, stream, variation.seed)), 0.0)

    return draw(WORD, variation.global_sigma) * draw(cell, variation.local_sigma) if cell >= 0 else 1.0


def random_source(backend, arrays, seed, check_count=40):
    rng = np.random.default_rng(seed)
    problem = problem_of(arrays)
    with backend.open(problem) as session:
        values, packed = session.propagate(read="all").values, session._state.packed
    is_setup = rng.random(check_count) < 0.5

    def slots(late):
        present = [np.argwhere(np.isfinite(values.arrival[:, :, analysis])) for analysis in (0, 1)]
        rows, transitions = np.array([rng.choice(present[int(each)]) for each in late]).T
        return 4 * rows + 2 * transitions + late

    checks, same = np.zeros(check_count, CHECK), rng.random(check_count) < 0.3
    checks["capture"], checks["capture_sign"] = slots(is_setup == same), np.where(same, -1, 1)
    checks["capture"][rng.random(check_count) < 0.3] = -1
    checks["offset"] = rng.uniform(-1, 1, check_count)
    checks["floor"] = np.where(rng.random(check_count) < 0.2, 0, -np.inf)
    checks["endpoint"], checks["is_hold"] = np.arange(check_count) // 2, ~is_setup
    checks["data"] = slots(is_setup)
    arc_cell = rng.integers(-1, 6, len(arrays["arc_source"]), dtype=np.int32)
    return SampleSource(packed, values.slew, arc_cell, checks.view(np.uint8))


def worst_checks(arrays, source, variation, sample):
    """[(slack, endpoint, unsettled) for setup, and for hold]"""
    factors = [cell_factor(variation, sample, cell) for cell in source.arc_cell.tolist()]
    found, packed = plain_timer.propagate(arrays | {"arc_factor": factors}), source.packed

    def arrival(slot):
        if slot < 0:
            return 0.0
        row, transition, late = slot // 4, slot // 2 % 2, slot % 2
        node = np.searchsorted(packed.row_start, row, "right") - 1
        key = int(node), int(packed.row_tag[row]), int(transition), int(late)
        return float.fromhex(found[key][0]) if key in found else plain_timer.ABSENT[late]

    worst = [(math.inf, -1, 0), (math.inf, -1, 0)]
    for check in source.checks.view(CHECK):
        data, capture, is_hold = arrival(check["data"]), arrival(check["capture"]), check["is_hold"]
        slack = max((data - capture if is_hold else capture - data) + check["offset"], check["floor"])
        if slack < worst[is_hold][0]:
            worst[is_hold] = slack, check["endpoint"], 0
    return worst
