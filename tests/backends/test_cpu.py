import numpy as np
import pytest

from atlas_cli.backends.cpu.backend import CpuBackend
from atlas_cli.backends.cpu.engine import instruction_sets
from atlas_cli.core.errors import AtlasError
from tests.support import plain_timer
from tests.support.random_problems import chain, parallel_arrays, problem_of, random_arrays

PATHS = list(instruction_sets())


def run(arrays, path, threads=1):
    with CpuBackend(threads, path).open(problem_of(arrays)) as session:
        return session.propagate(read="all").values


@pytest.mark.parametrize("first_seed", range(0, 240, 60))
def test_every_path_equals_the_plain_timer(first_seed):
    for seed in range(first_seed, first_seed + 60):
        arrays = random_arrays(seed)
        expected = plain_timer.propagate(arrays)
        for path in PATHS:
            assert plain_timer.outcome(run(arrays, path)) == expected, (seed, path)


def test_parallel_arcs_compete_as_if_each_stood_alone():
    problems = [parallel_arrays(seed) for seed in range(40)]
    for index, arrays in enumerate([*problems, parallel_arrays(4, tags=range(0, 600, 3), widths=[5, 4, 4])]):
        expected = plain_timer.propagate(arrays)
        for path in PATHS:
            assert plain_timer.outcome(run(arrays, path)) == expected, (index, path)


@pytest.mark.parametrize("path", PATHS)
@pytest.mark.parametrize(("slope", "load"), [(-1e308, 1.0), (-1.0, 1e308)])
def test_a_parallel_arc_that_overflows_is_an_error_although_it_loses(path, slope, load):
    axes = [0.0, 1.0, 0.0, 1.0]
    arrays = chain(2) | {
        "arc_start": np.array([0, 0, 2]),
        "arc_source": np.array([0, 0]),
        "arc_class": np.array([0, 1]),
        "load": np.full((2, 2, 2), load),
        "class_edges": np.array([np.eye(2, dtype=bool)] * 2),
        "class_wire": np.array([False, False]),
        "class_delay": np.array([np.zeros((2, 2), int), np.ones((2, 2), int)]),
        "class_slew": np.zeros((2, 2, 2), int),
        "table_shape": np.array([[2, 2, 0]] * 2),
        "table_argument": np.array([[0, 1, 0]] * 2),
        "table_start": np.array([0, 8]),
        "table_data": np.array([*axes, 0, 0, 0, 0, *axes, 0, slope, 0, slope]),
        "launch_arrival": np.array([[[np.inf, -1e308]] * 2]),
    }
    with pytest.raises(AtlasError, match="overflowed at node 1"):
        run(arrays, path)


@pytest.mark.parametrize("seed", [2, 7])
def test_every_thread_count_equals_the_plain_timer_on_wide_levels(seed):
    arrays = random_arrays(seed, widths=[600, 900, 3, 0, 40, 700, 300])
    expected = plain_timer.propagate(arrays)
    for path in PATHS:
        for threads in (1, 2, 3, 8):
            assert plain_timer.outcome(run(arrays, path, threads)) == expected, (path, threads)


@pytest.mark.parametrize("seed", [3, 4])
def test_nodes_with_hundreds_of_tags(seed):
    arrays = random_arrays(seed, tags=range(0, 1200, 3), widths=[6, 5, 5, 5])
    expected = plain_timer.propagate(arrays)
    for path in PATHS:
        values = run(arrays, path)
        assert np.diff(values.row_start).max() > 128
        assert plain_timer.outcome(values) == expected, path


def test_feedback_equals_the_plain_timer_or_reaches_its_limit():
    settled = 0
    for seed in range(60):
        arrays = random_arrays(seed, feedback=2)
        try:
            expected = plain_timer.propagate(arrays)
        except plain_timer.UnsettledError:
            with pytest.raises(AtlasError, match="after 8 passes, the feedback_limit"):
                run(arrays, PATHS[-1])
        else:
            settled += 1
            assert plain_timer.outcome(run(arrays, PATHS[-1])) == expected, seed
    assert 10 < settled < 60


@pytest.mark.parametrize("path", PATHS)
@pytest.mark.parametrize("delay", [1e308, -1e308])
def test_an_overflow_is_an_error_that_names_its_node(path, delay):
    with pytest.raises(AtlasError, match="overflowed at node 2") as caught:
        run(chain(5, delay), path)
    assert caught.value.kind == "INPUT_REJECTED"


def test_a_million_levels():
    assert run(chain(1_000_000), PATHS[-1], threads=2).arrival[-1].tolist() == [[999_999.0] * 2] * 2


def test_storage_follows_the_tags_that_reach_a_node():
    count = 50_000
    arrays = chain(count) | {
        "level_start": np.array([0, count]),
        "arc_start": np.zeros(count + 1, int),
        "arc_source": np.zeros(0, int),
        "arc_class": np.zeros(0, int),
        "start_node": np.arange(count),
        "start_slew": np.zeros((count, 2, 2)),
        "launch_node": np.arange(count),
        "launch_tag": np.arange(count) * 40_000,
        "launch_arrival": np.zeros((count, 2, 2)),
    }
    assert run(arrays, PATHS[-1]).row_tag.tolist() == arrays["launch_tag"].tolist()


def test_a_path_that_the_processor_lacks_is_refused():
    with pytest.raises(AtlasError, match="no 'altivec' path") as caught:
        CpuBackend(1, "altivec")
    assert caught.value.code == "A0501"
