"""Print this machine's memory bandwidth and, given a problem and its result, the bytes they hold.

usage: python -m tests.benchmarks.bandwidth [PROBLEM RESULT]
"""

import json
import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np

_BYTES = 1 << 29  # of each of two buffers: far more than any cache


def bytes_per_second():
    """Bytes read plus bytes written by a copy on every core, at the best of five."""
    threads = len(os.sched_getaffinity(0))
    sources, targets = (np.array_split(np.ones(_BYTES // 8), threads) for _ in range(2))
    best = float("inf")
    with ThreadPoolExecutor(threads) as pool:
        for _ in range(5):
            start = time.perf_counter()
            list(pool.map(np.copyto, targets, sources))
            best = min(best, time.perf_counter() - start)
    return 2 * _BYTES / best


def propagation_bytes(problem_path, result_path):
    """The graph and the loads of cell outputs read once, and the values of cell outputs written once.

    The sink of an ideal wire repeats its driver, so an engine need not move anything for it.
    """
    with np.load(problem_path) as problem, np.load(result_path) as result:
        arc_start = problem["arc_start"]
        cell_arcs = ~problem["class_wire"][problem["arc_class"]]
        computed = np.diff(np.append(0, np.cumsum(cell_arcs))[arc_start]) > 0
        nodes, arcs, rows = computed.sum(), cell_arcs.sum(), computed[result["row_node"]].sum()
    values, predecessors, index = 4 * 8, 4 * 4, 4
    return int(nodes * (index + 2 * values) + arcs * 2 * index + rows * (values + predecessors))


if __name__ == "__main__":
    moved = propagation_bytes(*sys.argv[1:]) if sys.argv[1:] else None
    print(json.dumps({"bytes_per_second": bytes_per_second(), "propagation_bytes": moved}))
