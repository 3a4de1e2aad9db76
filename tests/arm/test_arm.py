"""The engines, compiled for 64-bit Arm and run under QEMU, give this processor's bits."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from atlas_cli.backends.cpu.backend import CpuBackend
from atlas_cli.backends.packed_graph import LAYOUT_FIELDS, pack_graph
from atlas_cli.backends.sampling import PROGRAM_FIELDS, compile_program, variation_record
from atlas_cli.core.timing.problem.validation import validated
from atlas_cli.core.timing.sweep.variation import WORST, Variation
from atlas_cli.workflows.timing.problems import load_compiled
from tests.conftest import require_programs
from tests.support import samples
from tests.support.random_problems import latch_loop, parallel_arrays, problem_of, random_arrays

ROOT = Path(__file__).resolve().parents[2]
COMPILER, EMULATOR = "aarch64-linux-gnu-g++", "qemu-aarch64"
OPTIONS = [
    "-std=c++20",
    "-O3",
    "-ffp-contract=off",
    "-fno-math-errno",
    "-Wall",
    "-Wextra",
    "-Werror",
]  # as in CMakeLists.txt
HEADER = np.dtype([("is_sampling", "i4"), ("is_neon", "i4"), ("counts", "i4", 6), ("offsets", "u8", 32)])


@pytest.fixture(scope="module")
def replay(tmp_path_factory):
    require_programs(COMPILER, EMULATOR)
    folder = tmp_path_factory.mktemp("arm")
    patterns = (
        "kernels/timing/fanout.cpp",
        "kernels/timing/cpu/*.cpp",
        "kernels/sampling/cpu/*.cpp",
        "tests/arm/*.cpp",
    )
    sources = [path.relative_to(ROOT) for pattern in patterns for path in ROOT.glob(pattern)]
    objects = [folder / f"{index}.o" for index in range(len(sources))]
    cached = ["ccache"] if shutil.which("ccache") else []
    for source, target in zip(sources, objects, strict=True):
        subprocess.run(
            [*cached, COMPILER, *OPTIONS, "-Ikernels", "-c", source, "-o", target], cwd=ROOT, check=True
        )
    subprocess.run([COMPILER, "-static", "-pthread", *objects, "-o", folder / "replay"], check=True)

    def run(arrays, counts, *, is_sampling):
        """The arrays as the portable path leaves them, and as NEON does."""
        files = [folder / "portable", folder / "neon"]
        starts = np.cumsum([512, *(-(-array.nbytes // 64) * 64 for array in arrays.values())])
        image = np.zeros(starts[-1], np.uint8)
        header = image[: HEADER.itemsize].view(HEADER)[0]
        header["is_sampling"], header["counts"][: len(counts)] = is_sampling, counts
        places = {}
        for index, (name, array) in enumerate(arrays.items()):
            places[name] = slice(starts[index], starts[index] + array.nbytes)
            image[places[name]] = np.frombuffer(array.tobytes(), np.uint8)
            header["offsets"][index] = starts[index] if array.size else 0
        for is_neon, file in enumerate(files):
            header["is_neon"] = is_neon
            image.tofile(file)
        subprocess.run([EMULATOR, folder / "replay", *files], check=True)
        return [{name: left[place] for name, place in places.items()} for left in map(Path.read_bytes, files)]

    return run


def test_propagation_and_samples_have_the_same_bits_on_arm(replay):
    """One test, so that one worker compiles."""
    problems = [problem_of(make(seed)) for make in (random_arrays, parallel_arrays) for seed in range(30)]
    problems += [
        problem_of(random_arrays(2, widths=[600, 900, 3, 0, 700])),
        problem_of(parallel_arrays(4, tags=range(0, 600, 3), widths=[5, 4, 4])),
        load_compiled(ROOT / "examples" / "circuit.npz").problem,
    ]
    for index, problem in enumerate(problems):
        check_propagation(replay, validated(problem), index)
    for seed, arrays in enumerate(
        [*(random_arrays(seed, widths=[9, 8, 8, 0, 8]) for seed in range(8)), latch_loop(1.1)]
    ):
        check_samples(replay, samples.random_source(CpuBackend(1), arrays, seed), seed)


def check_propagation(replay, problem, label):
    with CpuBackend(1).open(problem) as session:
        expected = session.propagate(read="all").values
    packed = pack_graph(problem, patchable=False)
    arrays = packed.inputs | {name: np.zeros(*form) for name, form in packed.outputs(np.float64).items()}
    counts = [problem.graph.level_count, len(arrays["classes"])]
    for found in replay({name: arrays[name] for name in LAYOUT_FIELDS}, counts, is_sampling=False):
        for name in ("slew", "arrival", "predecessor"):
            assert found[name] == getattr(expected, name).tobytes(), (label, name)


def check_samples(replay, source, label):
    variation, first, count = Variation(40, 2**32 - 5, 0.1, 0.5), 2**32 - 40, 40
    expected = CpuBackend(1)._sampler(source, count).run(variation, first, count)
    program, sizes = compile_program(source, by_level=False)
    arrays = {name: program[name] for name in PROGRAM_FIELDS}
    arrays |= {"variation": variation_record(variation, first, count), "worst": np.zeros(2 * count, WORST)}
    counts = [sizes.steps, sizes.checks, sizes.links, sizes.places, sizes.most_passes, count]
    for found in replay(arrays, counts, is_sampling=True):
        assert found["worst"] == expected.tobytes(), label
