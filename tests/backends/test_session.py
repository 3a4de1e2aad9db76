import threading

import numpy as np
import pytest

from atlas_cli import api
from atlas_cli.backends import engine_state
from atlas_cli.workflows.timing.problems import load_problem
from tests.support import plain_timer
from tests.support.random_problems import ABSENT, chain, problem_of, random_arrays
from tests.support.session_walk import check_random_walk

CPU = api.open_backend("cpu", threads=2)


@pytest.fixture
def session():
    """Ten nodes in a row, in which node v arrives at time v."""
    with CPU.open(problem_of(chain(10))) as opened:
        opened.propagate()
        yield opened


def late_rise(session):
    return session.read().arrival[:, 0, 1].tolist()


def test_random_patches_and_scopes_equal_a_full_propagation():
    for seed in range(30):
        check_random_walk(CPU, seed, steps=8)


def test_partial_scopes_with_feedback_equal_starting_afresh():
    finished = 0
    for seed in range(0, 30, 2):
        try:
            check_random_walk(CPU, seed, steps=4, feedback=1)
            finished += 1
        except api.AtlasError as error:
            assert error.code == "A0521"
    assert finished >= 5


def test_a_cone_stops_where_nothing_changes(session):
    session.patch_loads([3], 0.5)  # the delays are constants
    report = session.propagate_cone()
    assert (report.levels, report.nodes_evaluated, report.nodes_changed) == (1, 1, 0)
    session.patch_starts([7], 0.0)
    session.patch_launches([7], [0], [[np.inf, 20], [np.inf, -np.inf]])
    report = session.propagate_cone(read=[9, 8])
    assert (report.nodes_evaluated, report.nodes_changed) == (3, 3)
    assert report.values.arrival[:, 0, 1].tolist() == [21, 22]


def test_a_patch_below_the_level_waits_for_the_next_cone(session):
    session.patch_launches([0], [0], 5.0)
    assert session.propagate_from(4).nodes_evaluated == 6
    assert late_rise(session) == list(range(10))
    session.propagate_cone()
    assert late_rise(session) == list(range(5, 15))


@pytest.mark.parametrize(
    ("patch", "arguments", "message"),
    [
        ("patch_loads", ([1, 10], 0.0), r"nodes\[1\] is 10"),
        ("patch_loads", ([-1], 0.0), r"nodes\[0\] is -1"),
        ("patch_loads", ([2**32 + 1], 0.0), "must fit int32"),
        ("patch_loads", ([1.5], 0.0), "must hold integers"),
        ("patch_loads", ([1, 1], 0.0), "listed already"),
        ("patch_loads", ([1], np.nan), r"loads\[0, 0, 0\] is nan"),
        ("patch_loads", ([1], [1, 2, 3]), r"shape \[1, 2, 2\]"),
        ("patch_arc_classes", ([0], [1]), r"classes\[0\] is 1"),
        ("patch_arc_classes", ([9], [0]), r"arcs\[0\] is 9"),
        ("patch_starts", ([5, 0], ABSENT), "a launch arrival there needs it"),
        ("patch_starts", ([5], np.inf), "finite or absent"),
        ("patch_launches", ([0, 5], [0, 0], 7.0), "no start slew"),
        ("patch_launches", ([0], [-1], 7.0), "cannot be negative"),
    ],
)
def test_a_refused_patch_changes_nothing(session, patch, arguments, message):
    with pytest.raises(api.AtlasError, match=message) as caught:
        getattr(session, patch)(*arguments)
    assert (caught.value.kind, caught.value.code) == ("INTERNAL", "A0505")
    assert session.propagate_cone().nodes_evaluated == 0
    assert session.propagate().nodes_changed == 0


def test_after_a_cancelled_propagation_only_a_full_one_is_taken(session):
    def cancel_from_another_thread(phase, fraction):
        canceller = threading.Thread(target=session.cancel)
        canceller.start()
        canceller.join()

    with pytest.raises(api.AtlasError) as caught:
        session.propagate(progress=cancel_from_another_thread)
    assert (caught.value.kind, caught.value.code) == ("CANCELLED", "A0506")
    for refused in (session.propagate_cone, lambda: session.propagate_from(1), session.read):
        with pytest.raises(api.AtlasError, match="cancelled or failed"):
            refused()
    session.propagate()
    assert session.propagate_cone([2]).nodes_evaluated == 1


def test_what_a_cancelled_propagation_changed_is_reported_by_the_next(session, monkeypatch):
    monkeypatch.setattr("atlas_cli.backends.cpu.engine._PORTION_NODES", 4)
    session.patch_launches([0], [0], 5.0)
    with pytest.raises(api.AtlasError, match="was cancelled"):
        session.propagate(progress=lambda phase, fraction: fraction and session.cancel())
    assert session.propagate(read="changed").values.nodes.tolist() == list(range(10))


def test_a_flat_list_has_a_value_per_node_even_for_two(session):
    session.patch_starts([3, 5], [7.0, 8.0])
    assert session.propagate_cone(read=[3, 5]).values.slew[:, :, 1].tolist() == [[7, 7], [8, 8]]


def test_a_call_in_the_middle_of_a_propagation_is_refused(session):
    def meddle(phase, fraction):
        for call in (session.propagate, session.propagate_cone, lambda: session.patch_loads([1], 0.0)):
            with pytest.raises(api.AtlasError, match="in the middle of another call"):
                call()

    assert session.propagate(progress=meddle).nodes_changed == 0


def test_a_session_recovers_from_an_overflow():
    with CPU.open(problem_of(chain(3, 1e307))) as session:
        session.propagate()
        session.patch_launches([0], [0], 1.7e308)
        with pytest.raises(api.AtlasError, match="overflowed at node 1"):
            session.propagate_cone()
        with pytest.raises(api.AtlasError, match="cancelled or failed"):
            session.propagate_cone()
        session.patch_launches([0], [0], 0.0)
        session.propagate()
        assert late_rise(session) == [0, 1e307, 2e307]


def test_a_session_is_apart_from_the_callers_arrays():
    arrays = random_arrays(1)
    problem = problem_of(arrays)
    expected = plain_timer.propagate(arrays)
    with CPU.open(problem) as session:
        problem.graph.arc_source[:] = 2**30
        problem.lut_bank.table_start[:] = 2**40
        kept = session.propagate(read="all").values
        session.patch_loads(np.arange(len(arrays["load"])), 0.125)
        session.propagate()
    assert plain_timer.outcome(kept) == expected
    assert (problem.state.load == arrays["load"]).all()
    with pytest.raises(api.AtlasError, match="closed"):
        session.propagate()


def test_a_session_on_a_mapped_file_can_still_be_patched(tmp_path):
    arrays = random_arrays(1)
    api.write_problem(tmp_path / "p.npz", problem_of(arrays))
    with CPU.open(load_problem(tmp_path / "p.npz").problem, incremental=False) as session:
        session.propagate()
        session.patch_loads(np.arange(len(arrays["load"])), 0.125)
        found = session.propagate_cone(read="all").values
    assert plain_timer.outcome(found) == plain_timer.propagate(
        arrays | {"load": np.full_like(arrays["load"], 0.125)}
    )


def test_stamps_start_again_before_they_wrap_around(monkeypatch):
    monkeypatch.setattr(engine_state, "_LAST_EPOCH", 6)
    check_random_walk(CPU, 5, steps=12)
