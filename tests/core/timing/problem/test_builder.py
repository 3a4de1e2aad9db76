import numpy as np
import pytest

from atlas_cli import api
from tests.support import plain_timer
from tests.support.random_problems import chain, random_arrays


def values_of(problem):
    return api.propagate_levels(problem.graph, problem.lut_bank, problem.state)


def unsorted(arrays):
    arrays = dict(arrays)
    del arrays["format"], arrays["level_start"]
    fan_in = np.diff(arrays.pop("arc_start"))
    return arrays | {"arc_target": np.repeat(np.arange(len(fan_in)), fan_in)}


@pytest.mark.parametrize("seed", range(8))
def test_a_shuffled_graph_gives_the_same_values(seed):
    arrays = random_arrays(seed)
    rng, given = np.random.default_rng(seed), unsorted(arrays)
    renamed = rng.permutation(len(arrays["load"]))
    given |= {
        name: renamed[given[name]] for name in ("arc_source", "arc_target", "start_node", "launch_node")
    }
    given["load"] = arrays["load"][np.argsort(renamed)]
    built = api.build_problem(**given)

    original = {**dict(zip(built.node_of[renamed].tolist(), range(len(renamed)), strict=True)), -1: -1}
    found = {
        (original[node], tag, *lane): value if tag is None else (value[0], original[value[1]], value[2])
        for (node, tag, *lane), value in plain_timer.outcome(values_of(built.problem)).items()
    }
    assert found == plain_timer.propagate(arrays)
    assert (built.problem.graph.arc_class[built.arc_of] == arrays["arc_class"]).all()


def test_tables_are_packed_and_the_problem_survives_a_file(tmp_path):
    given = {name: array for name, array in unsorted(chain(2)).items() if not name.startswith("table_")}
    by_load = api.Table([[1, 3], [5, 7]], axes=[[0, 2], [0, 1]], arguments=[1, 0])
    built = api.build_problem(**given | {"load": np.ones((2, 2, 2))}, tables=[by_load, api.Table(9)])
    api.write_problem(tmp_path / "p.npz", built.problem)
    problem = api.read_problem(tmp_path / "p.npz")
    (tmp_path / "p.npz").write_bytes(b"")
    assert values_of(problem).arrival[1].tolist() == [[3, 3], [3, 3]]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"arc_target": [1, 0]}, r"arc_source\[0\] is 0, but that node is on or after a cycle"),
        ({"arc_target": [1, 3]}, r"arc_target\[1\] is 3"),
        ({"arc_target": [1]}, "arc_target has 1 entries, but arc_source has 2"),
        ({"arc_source": [1, 2], "arc_target": [0, 1], "arc_class": [5, 0]}, r"arc_class\[0\] is 5"),
        ({"loads": [1]}, "a problem has no array loads"),
        ({"tables": [api.Table([1, 2, 3], [[0, 1]])]}, r"tables\[0\].values must be an array of shape \[2\]"),
    ],
)
def test_a_bad_graph_is_refused(changes, message):
    with pytest.raises(api.AtlasError, match=message):
        api.build_problem(**unsorted(chain(3)) | changes)
