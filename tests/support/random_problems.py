"""Seeded random problems that use every feature of the format, as dictionaries of arrays."""

import numpy as np

from atlas_cli.core.timing.problem.schema import problem_from_arrays

ABSENT = np.array([[np.inf, -np.inf]] * 2)
UNATE = [np.eye(2, dtype=bool), ~np.eye(2, dtype=bool)]


class Maker:
    """With `ties`, every number is a multiple of 1/4, so that arrivals often tie and land on table points."""

    def __init__(self, seed, ties=None, tags=(0, 3, 4, 2**31 - 1)):
        self.rng = np.random.default_rng(seed)
        self.ties = seed % 2 == 0 if ties is None else ties
        self.tags = np.array(tags)
        self.tables = []

    def numbers(self, shape, low=-0.25, high=1.0):
        values = self.rng.uniform(low, high, shape)
        return np.round(values * 4) / 4 if self.ties else values  # rounding also makes -0.0

    def some_absent(self, count):
        return np.where(self.rng.random((count, 2, 2)) < 0.15, ABSENT, self.numbers((count, 2, 2)))

    def axis(self, count):
        steps = self.rng.choice([0.25, 0.5], count) if self.ties else self.rng.uniform(0.2, 0.5, count)
        return np.cumsum(steps) - 0.5

    def table(self, axes, arguments):
        # Gentle slopes keep slews bounded however deep the graph is.
        values = self.numbers(np.prod([len(axis) for axis in axes], dtype=int), -0.2, 0.4)
        self.tables.append(
            (axes, list(arguments), values if self.ties else 0.1 * values + self.numbers(1, -0.05, 0.5))
        )
        return len(self.tables) - 1

    def any_table(self):
        axes = [self.axis(self.rng.integers(1, 5)) for _ in range(self.rng.integers(0, 4))]
        return self.table(axes, self.rng.integers(0, 3, len(axes)))

    def class_tables(self):
        """[delay or slew, lane]: as in real libraries, which the vector paths pair up, or anything."""
        if self.rng.random() < 0.4:
            tables = np.array([[self.any_table() for _ in range(4)] for _ in range(2)])
            return np.where(self.rng.random((2, 4)) < 0.15, [[-1], [self.rng.choice([-1, -2])]], tables)
        counts, arguments = self.rng.integers(2, 9, 2), self.rng.permutation([0, self.rng.integers(1, 3)])
        lanes = [[self.axis(count) for count in counts] for _ in range(4)]
        return np.array([[self.table(axes, arguments) for axes in lanes] for _ in range(2)])

    def classes(self, count):
        rng = self.rng
        wire = np.arange(count) % 5 == 0
        edges = np.array(
            [UNATE[rng.integers(2)] if rng.random() < 0.5 else rng.random((2, 2)) < 0.7 for _ in wire]
        )
        edges[wire] = UNATE[0] & (rng.random((wire.sum(), 2, 2)) < 0.9)
        tables = np.array([np.full((2, 4), -1) if each else self.class_tables() for each in wire])
        delay, slew = tables.reshape(count, 2, 2, 2).swapaxes(0, 1)
        return {"class_edges": edges, "class_wire": wire, "class_delay": delay, "class_slew": slew}

    def table_arrays(self):
        data = [np.concatenate([*axes, values]) for axes, _, values in self.tables]
        return {
            "table_shape": np.array(
                [([len(axis) for axis in axes] + [0] * 3)[:3] for axes, _, _ in self.tables]
            ),
            "table_argument": np.array([(arguments + [-7] * 3)[:3] for _, arguments, _ in self.tables]),
            "table_start": np.cumsum([0] + [len(each) for each in data[:-1]]),
            "table_data": np.concatenate(data),
        }

    def graph(self, widths, class_count, idle):
        rng = self.rng
        level_start = np.cumsum([0, *widths])
        below = np.repeat(level_start[:-1], widths)
        fan_in = rng.integers(0, 5, len(below)) * (below > 0)
        fan_in[5::7] *= 3  # a GPU shares out a node's arcs four at a time, so some nodes need more
        fan_in[:idle] = 0
        return {
            "level_start": level_start,
            "arc_start": np.cumsum([0, *fan_in]),
            "arc_source": rng.integers(0, np.repeat(below, fan_in)),
            "arc_class": rng.integers(0, class_count, fan_in.sum()),
            "load": self.numbers((len(below), 2, 2)),
        }

    def starts(self, node_count, first_width, idle):
        rng = self.rng
        nodes = np.arange(idle, node_count)
        nodes = nodes[rng.random(len(nodes)) < np.where(nodes < first_width, 0.9, 0.05)]
        slew = self.some_absent(len(nodes))
        owner, tag = np.nonzero(rng.random((len(nodes), len(self.tags))) < 0.35)
        arrival = np.where(np.isinf(slew[owner]), ABSENT, self.some_absent(len(owner)))
        launches = {"launch_node": nodes[owner], "launch_tag": self.tags[tag], "launch_arrival": arrival}
        return {"start_node": nodes, "start_slew": slew} | launches

    def maps(self, arc_count, class_count, windows):
        rng = self.rng
        map_start = np.cumsum([0, 0, *rng.integers(1, 2 * len(self.tags), 5)])
        count = map_start[-1]

        def bound(off, low, high):
            return np.where(
                rng.random((count, 2)) < (0.5 if windows else 1), off, self.numbers((count, 2), low, high)
            )

        return {
            "arc_map": np.where(rng.random(arc_count) < 0.3, rng.integers(0, 6, arc_count), -1),
            "map_start": map_start,
            "map_from": rng.choice(self.tags, count),
            "map_to": rng.choice(self.tags, count),
            "map_shift": self.numbers(count, -1, 1),
            "map_open": np.where(rng.random((count, 2)) < 0.1, np.inf, bound(-np.inf, -1, 1)),
            "map_close": bound(np.inf, 0, 2),
            "map_limit": bound(np.inf, 0, 2),
            "map_close_slew": self.numbers((count, 2)),
            "class_setup": np.array(
                [[self.any_table() if rng.random() < 0.7 else -1 for _ in "rf"] for _ in range(class_count)]
            ),
        }


def random_arrays(seed, *, widths=None, maps=None, wires=None, feedback=0, windows=True, **options):
    """`maps` and `wires` are left to the seed unless given. `feedback` is the number of feedback nodes."""
    maker = Maker(seed, **options)
    rng = maker.rng
    if widths is None:
        widths = [rng.integers(4, 9), *rng.integers(0, 12, rng.integers(2, 9))]
    class_count, node_count = 12, sum(widths)
    arrays = {"format": np.array(1)} | maker.graph(widths, class_count, feedback) | maker.classes(class_count)
    arrays |= maker.starts(node_count, widths[0], feedback)
    arc_count = len(arrays["arc_source"])
    if seed % 3 > 0 if maps is None else maps:
        arrays |= maker.maps(arc_count, class_count, windows)
    if seed % 5 > 1 if wires is None else wires:
        degrades = rng.random((arc_count, 2, 2)) < 0.6
        arrays |= {
            "wire_delay": maker.numbers(degrades.shape),
            "wire_slew": maker.numbers(degrades.shape) * degrades,
        }
    if feedback:
        sources = rng.integers(0, node_count, feedback)
        arrays |= {
            "feedback_source": sources,
            "feedback_node": np.arange(feedback),
            "feedback_limit": np.array(8),
        }
    return arrays | maker.table_arrays()


def parallel_arrays(seed, **options):
    """Arcs come in runs between the same two nodes, mostly with the same axes, as conditional arcs do."""
    arrays = random_arrays(seed, **options)
    maker = Maker(seed + 5000, options.get("ties"))
    rng, (class_count, table_count) = maker.rng, (len(arrays[name]) for name in ("class_wire", "table_start"))

    # Two more copies of every table and class. The tables keep their axes, but for a few.
    shape, data = arrays["table_shape"], arrays["table_data"]
    place = np.arange(len(data)) - np.repeat(
        arrays["table_start"], np.diff([*arrays["table_start"], len(data)])
    )
    is_value = place >= np.repeat(shape.sum(axis=1), np.diff([*arrays["table_start"], len(data)]))
    others = [
        np.where(is_value, data + maker.numbers(len(data), -0.2, 0.2), data + shift)
        for shift in (0, seed % 4 == 3)
    ]
    arrays["table_data"] = np.concatenate([data, *others])
    arrays["table_start"] = np.concatenate([arrays["table_start"] + copy * len(data) for copy in range(3)])
    for name in {"table_shape", "table_argument", "class_edges", "class_wire", "class_setup"} & set(arrays):
        arrays[name] = np.concatenate([arrays[name]] * 3)
    for name in ("class_delay", "class_slew"):
        tables = arrays[name]
        arrays[name] = np.concatenate([tables + copy * table_count * (tables >= 0) for copy in range(3)])
    for name in {"class_edges", "class_setup"} & set(arrays):
        odd = 2 * class_count + np.flatnonzero(
            (rng.random(class_count) < 0.3) & ~arrays["class_wire"][:class_count]
        )
        arrays[name][odd] = arrays[name][odd, ::-1]

    run = rng.choice([1, 2, 3, 5, 40], len(arrays["arc_source"]), p=[0.3, 0.3, 0.2, 0.19, 0.01])
    for name in {"arc_source", "arc_class", "arc_map", "wire_delay", "wire_slew"} & set(arrays):
        arrays[name] = np.repeat(arrays[name], run, axis=0)
    arrays["arc_class"] += class_count * rng.integers(0, 3, run.sum())
    if "arc_map" in arrays:
        arrays["arc_map"][rng.random(run.sum()) < 0.1] = -1
    arrays["arc_start"] = np.append(0, np.cumsum(run))[arrays["arc_start"]]
    return arrays


def problem_of(arrays):
    """The arrays as a Problem whose values are not yet checked."""
    return problem_from_arrays(arrays)


def chain(length, delay=1.0):
    """One node a level, each `delay` after the one before; node 0 launches tag 0 at time 0."""
    return {
        "format": np.array(1),
        "level_start": np.arange(length + 1),
        "arc_start": np.append(0, np.arange(length)),
        "arc_source": np.arange(length - 1),
        "arc_class": np.zeros(length - 1, int),
        "load": np.zeros((length, 2, 2)),
        "class_edges": UNATE[0][None],
        "class_wire": np.array([False]),
        "class_delay": np.zeros((1, 2, 2), int),
        "class_slew": np.full((1, 2, 2), -1),
        "table_shape": np.zeros((1, 3), int),
        "table_argument": np.zeros((1, 3), int),
        "table_start": np.array([0]),
        "table_data": np.array([delay]),
        "start_node": np.array([0]),
        "start_slew": np.zeros((1, 2, 2)),
        "launch_node": np.array([0]),
        "launch_tag": np.array([0]),
        "launch_arrival": np.zeros((1, 2, 2)),
    }


def latch_loop(delay):
    """Node 0 launches at 1 and node 1 is fed back from node 3. Node 2 joins them, and a latch closes at 5."""
    arrays = {
        "level_start": [0, 2, 3, 4],
        "arc_start": [0, 0, 0, 2, 3],
        "arc_source": [0, 1, 2],
        "arc_class": [0, 0, 0],
        "arc_map": [-1, -1, 0],
        "map_start": [0, 1],
        "map_from": [0],
        "map_to": [0],
        "map_shift": [-2.0],
        "map_open": [[np.inf, -9.0]],
        "map_close": [[np.inf, 5.0]],
        "map_limit": [[np.inf, np.inf]],
        "map_close_slew": [[0.0, 0.0]],
        "class_setup": [[-1, -1]],
        "launch_arrival": np.ones((1, 2, 2)),
        "feedback_source": [3],
        "feedback_node": [1],
        "feedback_limit": 400,
    }
    return chain(4, delay) | {name: np.array(values) for name, values in arrays.items()}
