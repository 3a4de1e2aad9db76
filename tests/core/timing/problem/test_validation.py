import re

import numpy as np
import pytest

from atlas_cli import api
from atlas_cli.core.timing.problem.validation import validated
from tests.support.random_problems import ABSENT, chain, problem_of, random_arrays

INF, NAN = np.inf, np.nan


def complete():
    return random_arrays(7, widths=[8, 6, 0, 6], maps=True, wires=True, feedback=2)


@pytest.mark.parametrize(
    ("name", "index", "value", "rule"),
    [
        ("level_start", 0, 1, "start at 0"),
        ("level_start", 2, 7, "never decrease"),
        ("level_start", 4, 21, "there are 20 nodes"),
        ("arc_start", 20, 999, "there are"),
        ("arc_source", 0, -1, "with 20 nodes"),
        ("arc_source", 0, 8, "lower level"),
        ("arc_source", 1, 2**31, "must fit int32"),
        ("arc_class", 3, 12, "with 12 classes"),
        ("load", (4, 1, 0), NAN, "finite"),
        ("load", (4, 1, 0), INF, "finite"),
        ("class_edges", (0, 0, 1), True, "a wire keeps its transition"),
        ("class_delay", (1, 0, 0), -2, "tables"),
        ("class_delay", (0, 0, 0), 0, "a wire class has no tables"),
        ("class_slew", (1, 1, 1), 10_000, "tables"),
        ("table_shape", (0, 0), -1, "fewer than 0"),
        ("table_start", 0, -1, "outside"),
        ("table_start", 2, 2**63 - 1, "outside"),
        ("table_data", 5, NAN, "finite"),
        ("start_node", 1, 0, "strictly increase"),
        ("start_slew", (0, 0, 0), -INF, "finite or absent"),
        ("launch_node", 0, 20, "with 20 nodes"),
        ("launch_tag", 0, -1, "negative"),
        ("launch_arrival", (0, 0, 1), INF, "finite or absent"),
        ("arc_map", 0, 6, "with 6 maps"),
        ("map_start", 6, 1000, "records"),
        ("map_to", 0, -1, "negative"),
        ("map_shift", 0, INF, "finite"),
        ("map_open", (0, 0), NAN, "a number"),
        ("map_close", (0, 0), -INF, r"finite or \+inf"),
        ("map_limit", (0, 1), NAN, r"finite or \+inf"),
        ("map_close_slew", (0, 1), INF, "finite"),
        ("class_setup", (0, 1), -2, "tables"),
        ("wire_delay", (0, 0, 0), INF, "finite"),
        ("wire_slew", (0, 0, 0), NAN, "finite"),
        ("feedback_source", 0, 20, "with 20 nodes"),
        ("feedback_node", 1, 0, "listed already"),
    ],
)
def test_a_bad_element_is_named(name, index, value, rule):
    arrays = complete()
    arrays[name][index] = value
    place = re.escape(f"{name}[{', '.join(map(str, np.atleast_1d(index)))}]")
    with pytest.raises(api.AtlasError, match=f"^{place} is .*{rule}") as caught:
        validated(problem_of(arrays))
    assert (caught.value.kind, caught.value.code) == ("INTERNAL", "A0505")


def feedback_into(node):
    return {"feedback_source": [2], "feedback_node": [node], "feedback_limit": 5}


def one_table(shape, data, argument=(0, 1, 2)):
    return {"table_shape": [shape], "table_argument": [argument], "table_data": np.array(data, float)}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (one_table([2, 0, 0], [1, 1, 5, 6]), "table_data[1] is 1.0, but axis 0 of table 0 must increase"),
        (one_table([1, 2, 0], [9, 3, 2, 5, 6]), "table_data[2] is 2.0, but axis 1 of table 0 must increase"),
        (one_table([0, 1, 0], [0, 0]), "table_shape[0, 1] is 1, but used axes come first"),
        (one_table([1, 0, 0], [0, 0], (3, 0, 0)), "table_argument[0, 0] is 3"),
        (one_table([2, 0, 0], [0, 1, 5]), "table_start[0] is 0, but that table then lies outside"),
        (one_table([2**22] * 3, [0]), "table_start[0] is 0, but that table then lies outside"),
        ({"start_slew": [ABSENT]}, "launch_arrival[0, 0, 0] is 0.0, but its node has no start slew"),
        ({"launch_node": [1]}, "launch_arrival[0, 0, 0] is 0.0, but its node has no start slew"),
        ({"load": np.zeros((2, 2, 2))}, "load has shape [2, 2, 2], but must be [N, 2, 2], here [3, 2, 2]"),
        ({"arc_source": [0]}, "arc_class has shape [2], but must be [A], here [1] to match arc_source"),
        ({"arc_class": [0.0, 0.0]}, "arc_class holds float64, but must hold integers"),
        (feedback_into(0), "feedback_node[0] is 0, but a feedback node has no start row"),
        (feedback_into(1), "feedback_node[0] is 1, but a feedback node has no arcs"),
        ({"level_start": []}, "level_start has shape [0]"),
        ({"wire_slew": np.zeros((2, 2, 2))}, "wire_delay is missing, but the rest of its group is there"),
    ],
)
def test_a_bad_structure_is_named(changes, message):
    with pytest.raises(api.AtlasError, match=re.escape(message)):
        validated(problem_of(chain(3) | {name: np.array(value) for name, value in changes.items()}))


@pytest.mark.parametrize("dtype", [float, complex, "i4,i4"])
def test_an_empty_array_may_have_any_type_and_no_feedback_needs_no_passes(dtype):
    none = {
        "feedback_source": np.zeros(0, dtype),
        "feedback_node": np.zeros(0),
        "feedback_limit": np.array(0),
    }
    with api.open_backend().open(problem_of(chain(3) | none)) as session:
        assert session.propagate(read=[2]).values.arrival.max() == 2


def test_any_damage_is_refused_or_propagates():
    """Under a sanitizer this shows that validation leaves no way out of bounds."""
    rng, backend, survived = np.random.default_rng(0), api.open_backend(threads=1), 0
    original = complete()
    for _ in range(1500):
        name = rng.choice([name for name in original if original[name].size > 1])
        array = original[name].copy()
        extremes = [NAN, INF, -INF, 1e308] if array.dtype.kind == "f" else [-3, -2, -1, 2**31 - 1]
        array.flat[rng.integers(array.size)] = rng.choice([*extremes, *rng.integers(0, 40, 4)])
        try:
            with backend.open(problem_of(original | {name: array})) as session:
                assert not np.isnan(session.propagate(read="all").values.arrival).any()
            survived += 1
        except api.AtlasError as error:
            assert error.code in ("A0505", "A0520", "A0521")
    assert 50 < survived < 1000
