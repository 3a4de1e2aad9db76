"""Each engine on one problem: propagation, cones and Monte Carlo, with the bits compared."""

import argparse
import hashlib
import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from statistics import median
from time import perf_counter

import numpy as np

from atlas_cli import api
from atlas_cli.backends.cpu.backend import CpuBackend
from atlas_cli.backends.cpu.engine import instruction_sets
from atlas_cli.backends.cuda.engine import Variant
from atlas_cli.backends.packed_graph import pack_graph
from atlas_cli.core.progress import silent
from atlas_cli.core.timing.sdc.evaluator import Evaluator
from atlas_cli.core.timing.sweep.variation import Variation
from atlas_cli.render.words import duration
from atlas_cli.workflows.timing.design.compiling import compile_design
from atlas_cli.workflows.timing.design.sources import Sources, read_sources
from atlas_cli.workflows.timing.phases import Phases
from atlas_cli.workflows.timing.problems import load_compiled, save_design
from atlas_cli.workflows.timing.sweep.runners import CornerRunner
from examples.make_circuit import write_circuit
from tests.benchmarks.processes import measure
from tests.support.command import COMMAND

CELLS = Path(__file__).resolve().parents[2] / "examples" / "cells.lib"
LARGEST_CONE = 1000
VARIATION = Variation(1024, seed=1, global_sigma=0.03, local_sigma=0.05)
VARIANTS = {  # each row gives up one more of the GPU's faster methods
    "f64, cones by levels": Variant(worklist=False),
    "and no kernel for plain levels": Variant(worklist=False, plain_kernel=False),
    "and tables bisected": Variant(worklist=False, plain_kernel=False, paired_tables=False),
}


def constraints_without_tcl(design):
    """Those of the example circuit. The Python of a GPU image seldom has tkinter."""
    evaluator = Evaluator(design, None, lambda: None)
    inputs, outputs = "en a[*]", "valid y[*]"
    for name, *words in (
        ("create_clock", "-name", "clk", "-period", "1.5", "clk"),
        ("set_input_delay", "0.1", "-clock", "clk", inputs),
        ("set_input_transition", "0.03", inputs),
        ("set_output_delay", "0.1", "-clock", "clk", outputs),
        ("set_load", "0.004", outputs),
    ):
        evaluator.run("benchmark", name, words)
    return evaluator.finish()


def generated_problem(cells, folder):
    write_circuit(folder, cells)
    source = read_sources(Sources([CELLS], [folder / "circuit.v"]), Phases(silent))
    constraints, warnings = constraints_without_tcl(source.design)
    assert not warnings, warnings
    save_design(folder / "circuit.npz", compile_design(replace(source, constraints=constraints)).compiled)
    return folder / "circuit.npz"


def digest(*arrays):
    parts = b"".join(hashlib.sha256(array.tobytes()).digest() for array in arrays)
    return hashlib.sha256(parts).hexdigest()[:8]


def packed_bytes(problem):
    packed = pack_graph(problem, patchable=False)
    outputs = (np.empty(*form) for form in packed.outputs(np.float64).values())
    return sum(array.nbytes for array in (*packed.inputs.values(), *outputs))


def cones(session, problem):
    """(seconds, nodes) of patching one load and propagating, at random nodes whose cone is small."""
    found = []
    for node in np.random.default_rng(0).integers(problem.graph.node_count, size=1000).tolist():
        load = problem.state.load[node] * 1.5 + 0.001
        began = perf_counter()
        session.patch_loads([node], load)
        nodes = session.propagate_cone().nodes_evaluated
        found.append((perf_counter() - began, nodes))
    return [each for each in found if each[1] < LARGEST_CONE]


def delayed(session, state, delay):
    """The seconds of a propagation in which every arrival moves. A GPU stores only what has changed."""
    session.patch_launches(state.launch_node, state.launch_tag, state.launch_arrival + delay)
    return session.propagate().compute_seconds


def propagation_row(backend, problem, rounds, name=None):
    with backend.open(problem) as session:
        first = session.propagate()
        seconds = median(delayed(session, problem.state, left) for left in reversed(range(rounds)))
        repeated = median(session.propagate().compute_seconds for _ in range(rounds))
        values = session.view()
        bits = digest(values.slew, values.arrival, values.predecessor)
        small = cones(session, problem)
        large = [each for each, nodes in small if nodes >= LARGEST_CONE // 2]
        times = [median(each for each, _ in small), median(large) if large else 0, max(small)[0]]
    name = name or f"{backend.description}, {backend.precision}"
    figures = "".join(f"{duration(each):>10}" for each in (seconds, repeated, first.upload_seconds, *times))
    print(f"  {name:<36}{figures}{first.launches:>9}  {bits}", flush=True)
    return seconds


def sampling_row(backend, corner, propagation):
    began = perf_counter()
    runner = CornerRunner(corner, backend, VARIATION, listed=0)
    bits = digest(runner.samples(range(32)))
    setting_up, seconds = perf_counter() - began, []
    count = VARIATION.samples if backend.name == "cuda" else 256
    for _ in range(3):
        began = perf_counter()
        runner.samples(range(count))
        seconds.append((perf_counter() - began) / count)
    runner.close()
    each = median(seconds)
    figures = f"{duration(each):>10}{each / propagation:>10.3f}{duration(setting_up):>10}"
    print(f"  {backend.description:<36}{figures}  {bits}", flush=True)


def process_row(file, name):
    runs = [measure([*COMMAND, "timing", "run", file, "--backend", name]) for _ in range(3)]
    assert not any(run.status for run in runs), runs[0].stderr
    print(
        f"  {name:<36}{duration(median(run.seconds for run in runs)):>10}  {runs[-1].stdout.splitlines()[-1]}"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--problem", type=Path, help="an imported problem; otherwise the example circuit")
    parser.add_argument("--cells", type=int, default=1_000_000, help="of the example circuit")
    parser.add_argument("--rounds", type=int, default=21, help="propagations per median")
    parser.add_argument("--cuda", action="store_true", help="also measure the GPU")
    parser.add_argument("--paths", action="store_true", help="also measure each CPU path on one thread")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        file = options.problem or generated_problem(options.cells, Path(folder))
        print(f"{'The whole process':<38}{'seconds':>10}  load, open, propagate, report, total")
        for name in ["cpu", "cuda"][: 1 + options.cuda]:
            process_row(file, name)

        corner = load_compiled(file)
        graph = corner.problem.graph
        print(f"\n{len(corner.signoff.names.instances):,} cells, {graph.node_count:,} nodes", end=", ")
        print(f"{len(graph.arc_source):,} arcs, {graph.level_count} levels")
        print(f"{packed_bytes(corner.problem) / 1e6:,.0f} MB are in the packed graph and its values in f64.")
        backends = [CpuBackend(1, path) for path in instruction_sets() if options.paths] + [CpuBackend()]
        backends += [api.open_backend("cuda", precision=each) for each in ("f64", "f32") if options.cuda]
        print(f"Cones are those under {LARGEST_CONE} nodes; large ones have at least half that.")
        titles = "".join(
            f"{title:>10}" for title in ("full", "repeated", "upload", "cone", "large", "slowest")
        )
        print(f"{'Propagation':<38}{titles} launches  bits")
        seconds = [propagation_row(backend, corner.problem, options.rounds) for backend in backends]
        for name, variant in VARIANTS.items() if options.cuda else ():
            backend = api.open_backend("cuda")
            backend._variant = variant
            propagation_row(backend, corner.problem, options.rounds, f"  {name}")
        print(f"\n{'Monte Carlo':<38}{'a sample':>10}{'of full':>10}{'set-up':>10}  bits")
        for backend, propagation in zip(backends, seconds, strict=True):
            if backend.precision == "f64":
                sampling_row(backend, corner, propagation)


if __name__ == "__main__":
    sys.exit(main())
