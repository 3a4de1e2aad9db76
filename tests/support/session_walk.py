"""Random patches and partial propagations, checked against the plain timer. It runs on any backend."""

import numpy as np

from tests.support import plain_timer
from tests.support.random_problems import ABSENT, Maker, problem_of, random_arrays


class Walk:
    """Applies each patch both to a session and to plain arrays, which the plain timer then propagates."""

    def __init__(self, session, arrays, seed):
        self.session = session
        self.arrays = {name: array.copy() for name, array in arrays.items()}
        self.maker = Maker(seed + 1000)
        self.rng = self.maker.rng
        self.slews = dict(zip(arrays["start_node"].tolist(), arrays["start_slew"], strict=True))
        keys = zip(arrays["launch_node"].tolist(), arrays["launch_tag"].tolist(), strict=True)
        self.launches = dict(zip(keys, arrays["launch_arrival"], strict=True))
        self.free_nodes = np.setdiff1d(np.arange(len(arrays["load"])), arrays.get("feedback_node", []))

    def patch_loads(self):
        nodes = self.rng.choice(self.free_nodes, 2, replace=False)
        self.arrays["load"][nodes] = loads = self.maker.numbers((2, 2, 2))
        self.session.patch_loads(nodes, loads)
        return nodes.min()

    def patch_class(self):
        arc, kind = (self.rng.integers(len(self.arrays[name])) for name in ("arc_class", "class_wire"))
        self.arrays["arc_class"][arc] = kind
        self.session.patch_arc_classes([arc], [kind])
        return np.searchsorted(self.arrays["arc_start"], arc, side="right") - 1

    def patch_start(self):
        node = int(self.rng.choice(self.free_nodes))
        self.slews[node] = self.maker.numbers((2, 2))
        self.session.patch_starts([node], self.slews[node])
        return node

    def patch_launch(self):
        node, tag = int(self.rng.choice(list(self.slews))), int(self.rng.choice([0, 1, 3, 4]))
        self.launches[node, tag] = np.where(np.isinf(self.slews[node]), ABSENT, self.maker.some_absent(1)[0])
        self.session.patch_launches([node], [tag], self.launches[node, tag])
        return node

    def step(self):
        patches = [self.patch_loads, self.patch_class, self.patch_start, self.patch_launch]
        lowest = min(patches[kind]() for kind in self.rng.integers(0, 4, self.rng.integers(1, 4)))
        level = np.searchsorted(self.arrays["level_start"], lowest, side="right") - 1
        scope = self.rng.integers(4)
        if scope == 0:
            return self.session.propagate_from(level, read="changed")
        if scope == 1:
            return self.session.propagate(read="changed")
        return self.session.propagate_cone(self.rng.choice(self.free_nodes, scope - 2), read="changed")

    def expected(self):
        nodes, keys = sorted(self.slews), sorted(self.launches)
        starts = {
            "start_node": nodes,
            "start_slew": [self.slews[node] for node in nodes],
            "launch_node": [node for node, _ in keys],
            "launch_tag": [tag for _, tag in keys],
            "launch_arrival": [self.launches[key] for key in keys],
        }
        return plain_timer.propagate(self.arrays | starts)


def check_random_walk(backend, seed, steps, **options):
    arrays = random_arrays(seed, **options)
    with backend.open(problem_of(arrays)) as session:
        walk = Walk(session, arrays, seed)
        before = plain_timer.outcome(session.propagate(read="all").values)
        for step in range(steps):
            report = walk.step()
            after = walk.expected()
            assert plain_timer.outcome(session.read()) == after, (seed, step)
            changed = sorted({key[0] for key, _ in before.items() ^ after.items()})
            assert (report.values.nodes.tolist(), report.nodes_changed) == (changed, len(changed)), (
                seed,
                step,
            )
            assert plain_timer.outcome(report.values) == {
                key: after[key] for key in after if key[0] in changed
            }
            before = after
