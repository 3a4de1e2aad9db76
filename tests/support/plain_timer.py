"""docs/problem-format.md read as slowly and literally as possible. It shares no code with the product."""

import math

import numpy as np

ABSENT = (math.inf, -math.inf)  # by min/max
LANES = [(transition, min_max) for transition in (0, 1) for min_max in (0, 1)]


class UnsettledError(Exception):
    pass


def better(min_max, a, b):
    return a > b if min_max else a < b


def look_up(p, table, arguments):
    if table == -1:
        return 0.0
    at, axes = p["table_start"][table], []
    for count, argument in zip(p["table_shape"][table], p["table_argument"][table], strict=True):
        if count:
            axes.append((p["table_data"][at : at + count], arguments[argument]))
            at += count

    def blend(depth, offset):
        if depth == len(axes):
            return p["table_data"][at + offset]
        points, x = axes[depth]
        m = len(points)
        low, high, w = 0, 0, 0.0
        if m > 1:
            low = next((i for i in range(m - 1) if x <= points[i + 1]), m - 2)
            high, w = low + 1, (x - points[low]) / (points[low + 1] - points[low])
        a, b = blend(depth + 1, offset * m + low), blend(depth + 1, offset * m + high)
        return a + (b - a) * w

    return blend(0, 0)


def delay_and_slew(p, arc, out, min_max, s, load):
    kind = p["arc_class"][arc]
    if p["class_wire"][kind]:
        d, k = (p[name][arc][out][min_max] if name in p else 0.0 for name in ("wire_delay", "wire_slew"))
        return d, s if k == 0 else math.sqrt(s * s + k * k)
    d = look_up(p, p["class_delay"][kind][out][min_max], (s, load, load))
    table = p["class_slew"][kind][out][min_max]
    return d, None if table == -2 else max(look_up(p, table, (s, load, load)), 0.0)


def candidate_arrivals(p, arc, into, min_max, s, load, arrivals):
    """(tag, arrival before the arc's delay) for the present source `arrivals`, by tag."""
    tag_map = p["arc_map"][arc] if "arc_map" in p else -1
    if tag_map == -1:
        yield from arrivals.items()
        return
    for record in range(p["map_start"][tag_map], p["map_start"][tag_map + 1]):
        if p["map_from"][record] not in arrivals:
            continue
        m = arrivals[p["map_from"][record]] + p["map_shift"][record]
        if m < p["map_open"][record][min_max]:
            continue
        cap, close = p["map_limit"][record][min_max], p["map_close"][record][min_max]
        if math.isfinite(close):
            table = p["class_setup"][p["arc_class"][arc]][into]
            cap = min(cap, close - look_up(p, table, (p["map_close_slew"][record][min_max], s, load)))
        yield p["map_to"][record], min(m, cap)


def evaluate(p, node, start, slews, arrivals):
    """A node's {lane: slew} and {lane: {tag: (arrival, from node, from transition)}}, present values only."""
    slew = dict(start[0])
    arrival = {lane: {tag: (a, -1, -1) for tag, a in start[1][lane].items()} for lane in LANES}
    for arc in range(p["arc_start"][node], p["arc_start"][node + 1]):
        source = p["arc_source"][arc]
        for into in (0, 1):
            for lane in LANES:
                out, min_max = lane
                s = slews[source].get((into, min_max))
                if s is None or not p["class_edges"][p["arc_class"][arc]][into][out]:
                    continue
                load = p["load"][node][out][min_max]
                d, q = delay_and_slew(p, arc, out, min_max, s, load)
                d *= p["arc_factor"][arc] if "arc_factor" in p else 1.0  # of a Monte Carlo sample
                if q is not None and better(min_max, q, slew.get(lane, ABSENT[min_max])):
                    slew[lane] = q
                present = {tag: a for tag, (a, _, _) in arrivals[source][into, min_max].items()}
                for tag, a in candidate_arrivals(p, arc, into, min_max, s, load, present):
                    if tag not in arrival[lane] or better(min_max, a + d, arrival[lane][tag][0]):
                        arrival[lane][tag] = a + d, source, into
    return slew, arrival


def start_values(p):
    starts = [({}, {lane: {} for lane in LANES}) for _ in p["load"]]
    for t, a in LANES:
        for node, slew in zip(p["start_node"], p["start_slew"], strict=True):
            if math.isfinite(slew[t][a]):
                starts[node][0][t, a] = slew[t][a]
        for node, tag, arrival in zip(p["launch_node"], p["launch_tag"], p["launch_arrival"], strict=True):
            if math.isfinite(arrival[t][a]):
                starts[node][1][t, a][tag] = arrival[t][a]
    return starts


def propagate(arrays):
    """The result in the form of `outcome`."""
    p = {name: np.asarray(array).tolist() for name, array in arrays.items()}
    starts = start_values(p)
    for _ in range(p.get("feedback_limit", 1)):
        slews, arrivals = [], []
        for node, start in enumerate(starts):
            slew, arrival = evaluate(p, node, start, slews, arrivals)
            slews.append(slew)
            arrivals.append(arrival)
        before = list(starts)
        for source, node in zip(p.get("feedback_source", ()), p.get("feedback_node", ()), strict=True):
            times = {lane: {tag: won[0] for tag, won in arrivals[source][lane].items()} for lane in LANES}
            starts[node] = slews[source], times
        if starts == before:
            return {
                (node, None, *lane): (value + 0.0).hex()
                for node, slew in enumerate(slews)
                for lane, value in slew.items()
            } | {
                (node, tag, *lane): ((value + 0.0).hex(), *predecessor)
                for node, arrival in enumerate(arrivals)
                for lane in LANES
                for tag, (value, *predecessor) in arrival[lane].items()
            }
    raise UnsettledError


def outcome(values):
    """Atlas's values as {(node, tag or None for the slew, transition, min/max): bits}, present ones only."""
    found = {}
    nodes = np.asarray(getattr(values, "nodes", range(len(values.slew)))).tolist()
    rows = list(zip(values.row_node.tolist(), values.row_tag.tolist(), strict=True))
    assert rows == sorted(set(rows))
    for t, a in LANES:
        for node, slew in zip(nodes, values.slew[:, t, a].tolist(), strict=True):
            if slew != ABSENT[a]:
                found[node, None, t, a] = slew.hex()
        columns = (
            array[:, t, a].tolist() for array in (values.arrival, values.from_node, values.from_transition)
        )
        for row, arrival, *predecessor in zip(rows, *columns, strict=True):
            if arrival != ABSENT[a]:
                found[*row, t, a] = arrival.hex(), *predecessor
            else:
                assert predecessor == [-1, -1]
    return found
