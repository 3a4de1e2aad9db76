import signal
import threading
from dataclasses import replace
from statistics import NormalDist

import numpy as np
import pytest

from atlas_cli.backends.cpu.backend import CpuBackend
from atlas_cli.backends.cpu.engine import instruction_sets
from atlas_cli.core.timing.sweep.variation import Variation
from tests.support import samples
from tests.support.random_problems import latch_loop, random_arrays

VARIATION = Variation(samples=100, seed=2**32 - 5, global_sigma=0.1, local_sigma=0.5)


def test_the_generator_gives_philoxs_published_answers():
    assert samples.philox(0, 0, 0) == 0xFF1DAE59_6CD10DF2
    assert samples.philox(0x243F6A88, 0x85A308D3, 0x13198A2E) == 0xDD7CE038_F62A4C12


def test_deviates_are_normal_into_the_far_tails():
    draws = [samples.philox(sample, 1, 2) >> shift for sample in range(40) for shift in range(65)]
    for random in [*draws, 2**64 - 1]:
        exact = -NormalDist().inv_cdf(samples.tail_of(random))
        assert abs(samples.normal_from(random)) == pytest.approx(exact, abs=2e-8)


@pytest.mark.parametrize("seed", range(12))
def test_every_path_equals_the_definition(seed):
    arrays = random_arrays(seed, widths=[9, 8, 8, 0, 8])
    source = samples.random_source(CpuBackend(1), arrays, seed)
    first = 2**32 - 19 if seed % 2 else 0
    expected = [samples.worst_checks(arrays, source, VARIATION, first + at) for at in (0, 7, 18)]
    for path in instruction_sets():
        found = CpuBackend(2, path)._sampler(source, 19).run(VARIATION, first, 19)
        assert found[[0, 7, 18]].tolist() == expected, path


def test_threads_and_batches_do_not_change_the_bits():
    source = samples.random_source(CpuBackend(1), random_arrays(1, widths=[20] * 6), 1)
    whole = CpuBackend(1)._sampler(source, 100).run(VARIATION, 0, 100)
    sampler = CpuBackend(3)._sampler(source, 100)
    parts = [sampler.run(VARIATION, first, count) for first, count in ((0, 1), (1, 70), (71, 29))]
    assert np.concatenate(parts).tobytes() == whole.tobytes()
    assert len(np.unique(whole["slack"])) > 150


def test_loops_through_latches_settle_in_every_sample():
    arrays, variation = latch_loop(1.1), Variation(20, 1, 0.1, 0.1)
    source = samples.random_source(CpuBackend(1), arrays, 3)
    expected = [samples.worst_checks(arrays, source, variation, sample) for sample in range(20)]
    assert CpuBackend(1)._sampler(source, 20).run(variation, 0, 20).tolist() == expected


def test_a_sample_whose_loop_keeps_gaining_time_is_marked():
    arrays, variation = latch_loop(0.9) | {"feedback_limit": np.array(3)}, Variation(64, 1, 0.2, 0)
    source = replace(samples.random_source(CpuBackend(1), arrays, 3), arc_cell=np.zeros(3, np.int32))
    delays = [0.9 * samples.cell_factor(variation, sample, 0) for sample in range(64)]
    unsettled = CpuBackend(1)._sampler(source, 64).run(variation, 0, 64)["unsettled"][:, 0]
    assert unsettled.tolist() == [delay > 1 for delay in delays]  # a turn takes two delays, less 2
    assert 5 < unsettled.sum() < 40


def test_ctrl_c_ends_samples_whose_loop_never_settles():
    never_closing = {"map_close": np.full((1, 2), np.inf), "feedback_limit": np.array(2**31 - 1)}
    source = samples.random_source(CpuBackend(1), latch_loop(0.9) | never_closing, 3)
    sampler = CpuBackend(2)._sampler(replace(source, arc_cell=np.zeros(3, np.int32)), 64)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.2, signal.pthread_kill, (threading.main_thread().ident, signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        sampler.run(Variation(64, 1, 0.2, 0), 0, 64)
    signal.signal(signal.SIGINT, before)
    with pytest.raises(RuntimeError, match="abandoned"):
        sampler.run(Variation(1, 1, 0, 0), 0, 1)
