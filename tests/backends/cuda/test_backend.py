"""The CUDA backend against the CPU. Each `_scenario` runs in a child process that has the driver."""

from collections import Counter
from itertools import product

import numpy as np
import pytest

from atlas_cli import api
from atlas_cli.backends.cuda import workspace
from atlas_cli.backends.cuda.engine import Variant
from atlas_cli.backends.cuda.memory import Buffer
from atlas_cli.core.timing.sweep.variation import Variation
from tests.support import plain_timer, samples
from tests.support.driver import DO_NOTHING, L2_CACHE_SIZE, MULTIPROCESSOR_COUNT, Fault, Gpu
from tests.support.random_problems import Maker, chain, latch_loop, problem_of, random_arrays
from tests.support.session_walk import check_random_walk

WIDE = [300, 200, 3, 0, 40, 65, 64, 1]


def propagated(backend, arrays):
    """The values, or the error's code and message."""
    try:
        with backend.open(problem_of(arrays)) as session:
            return session.propagate(read="all").values
    except api.AtlasError as error:
        return error.code, error.message


def bits(result):
    names = ("slew", "row_node", "row_tag", "arrival", "from_node", "from_transition")
    return result if isinstance(result, tuple) else [getattr(result, name).tobytes() for name in names]


def allocate_apart():
    """The stand-in sees a step past the end of an allocation, but not from one array into the next."""
    workspace.allocate = lambda device, sizes, owner: {
        name: owner.enter_context(Buffer(device, size)).span(0, size) for name, size in sizes.items()
    }


def _same_bits():
    allocate_apart()
    cpu, cuda = api.open_backend("cpu"), api.open_backend("cuda")
    empty = {name: array[:0] for name, array in chain(2).items() if array.ndim}
    problems = [
        *(random_arrays(seed) for seed in range(60)),
        *(random_arrays(seed, feedback=2) for seed in range(12)),
        *(random_arrays(seed, widths=WIDE) for seed in (2, 7)),
        random_arrays(4, tags=range(40), widths=[6, 5, 5]),
        latch_loop(1.1),
        chain(5, 1e308),
        empty | {"level_start": np.array([0]), "arc_start": np.array([0])},
    ]
    for index, arrays in enumerate(problems):
        assert bits(propagated(cuda, arrays)) == bits(propagated(cpu, arrays)), index
    assert plain_timer.outcome(propagated(cuda, problems[2])) == plain_timer.propagate(problems[2])


def test_f64_equals_the_cpu_bit_for_bit(driver):
    driver.run(_same_bits)


def _single_precision():
    cpu, cuda = api.open_backend("cpu"), api.open_backend("cuda", precision="f32")
    for seed in range(30):
        arrays = random_arrays(seed, ties=False)
        exact, single = propagated(cpu, arrays), propagated(cuda, arrays)
        for name in ("slew", "arrival"):
            expected, found = getattr(exact, name), getattr(single, name)
            present = np.isfinite(expected)
            assert (found[~present] == expected[~present]).all(), seed
            bound = np.maximum(1e-4, 2e-5 * abs(expected[present]))
            assert (abs(found[present] - expected[present]) <= bound).all(), seed
            assert (found == found.astype(np.float32)).all()
    warnings = []
    for arrays in (chain(3, 50.0), chain(3, -50.5), chain(400, 0.1)):
        with cuda.open(problem_of(arrays)) as session:
            session.propagate()
            warnings.append([notice.message for notice in session.warnings])
    return warnings, propagated(cuda, chain(2) | {"launch_arrival": np.full((1, 2, 2), 1e39)})


def test_f32_stays_within_its_bound_and_warns_beyond(driver):
    (within, [large], [deep]), refused = driver.run(_single_precision)
    assert within == []
    assert "values reach 101 ns" in large
    assert "over 400 levels" in deep
    assert refused == ("A0520", "a value in starts overflows single precision")


def _sessions():
    allocate_apart()
    cuda = api.open_backend("cuda")
    for seed in range(8):
        check_random_walk(cuda, seed, steps=6)
    workspace._CHUNK = 1024  # so that every transfer takes several turns
    check_random_walk(cuda, 7, steps=4, widths=[70, 80, 5, 70])


def test_random_patches_and_scopes_equal_a_full_propagation(driver):
    driver.run(_sessions)


def plain_arrays(seed, widths):
    """One tag that reaches every node, and no class that needs bisecting but the last."""
    arrays = random_arrays(seed, widths=widths, maps=False, tags=[0])
    count = len(arrays["load"])
    maker = Maker(seed)
    for _ in range(6):
        axes = [maker.axis(maker.rng.integers(2, 12)), maker.axis(5)]
        maker.table(axes, [0, 1]), maker.table(axes, [0, 1])
    delay = np.where(arrays["class_wire"], -1, np.arange(12) % 6 * 2)[:, None, None] + np.zeros((2, 2), int)
    slew = delay + (delay >= 0)
    slew[-1] = -1
    starts = {"start_node": np.arange(count), "start_slew": maker.numbers((count, 2, 2))}
    launches = {
        "launch_node": np.arange(count),
        "launch_tag": np.zeros(count, int),
        "launch_arrival": maker.some_absent(count),
    }
    classes = {"class_delay": delay, "class_slew": slew, "arc_class": arrays["arc_class"] % 11}
    return arrays | starts | launches | classes | maker.table_arrays()


def _variants(variants):
    allocate_apart()
    arrays = plain_arrays(3, [70, 130, 3, 80])

    def steps(backend):
        with backend.open(problem_of(arrays)) as session:
            yield session.propagate(read="all").values
            session.patch_loads([80], 0.7)
            yield session.propagate_cone(read="changed").values
            session.patch_arc_classes(np.arange(0, 200, 7), 11)
            yield session.propagate(read="all").values

    expected = [bits(values) for values in steps(api.open_backend("cpu"))]
    for variant in variants:
        cuda = api.open_backend("cuda")
        cuda._variant = Variant(*variant)
        assert [bits(values) for values in steps(cuda)] == expected, variant


def test_every_variant_of_the_kernels_equals_the_cpu(driver):
    driver.run(_variants, list(product([False, True], repeat=3)))


def test_levels_of_plain_nodes_get_their_own_kernel_until_a_patch_spoils_them(standin):
    driver = standin()
    driver.run(_variants, [(True, True, True)])
    kernels = [call.split()[1] for call in driver.calls("run propagate")]
    plain, general = "propagate_plain_f64", "propagate_f64"
    assert kernels == [plain, plain, general, plain, plain, general, general, plain]


def _cones_through_each_arc():
    """Four threads share out a node's arcs. Here each of 13 in turn is the only one with a changed source."""
    allocate_apart()
    count = 13
    arrays = chain(count + 1) | {
        "level_start": np.array([0, count, count + 1]),
        "arc_start": np.append(np.zeros(count + 1, int), count),
        "arc_source": np.arange(count),
    }
    cuda = api.open_backend("cuda")
    cuda._variant = Variant(worklist=False)
    with cuda.open(problem_of(arrays)) as session:
        session.patch_starts(np.arange(count), 0.5)
        session.propagate()
        for source in range(count):
            session.patch_starts([source], 0.75)
            assert session.propagate_cone().nodes_evaluated == 2, source


def test_a_cone_finds_a_change_behind_any_arc_of_a_node(driver):
    driver.run(_cones_through_each_arc)


def _large_cones():
    """A node with more targets than the worklist holds, and a cone that outgrows it on the way."""
    allocate_apart()
    cpu, cuda = api.open_backend("cpu"), api.open_backend("cuda")
    for second, third in ((1100, 5), (600, 600)):
        count = 1 + second + third + 1
        arrays = chain(count) | {
            "level_start": np.cumsum([0, 1, second, third, 1]),
            "arc_source": np.array([0] * second + list(range(1, 1 + third)) + [count - 2]),
        }
        outcomes = []
        for backend in (cpu, cuda):
            with backend.open(problem_of(arrays)) as session:
                session.propagate()
                session.patch_launches([0], [0], 0.5)
                cone = session.propagate_cone(read="changed")
                outcomes.append((bits(cone.values), cone.nodes_evaluated, cone.nodes_changed))
        assert outcomes[0] == outcomes[1] and cone.nodes_changed == count and cone.launches > 1


def test_a_cone_that_outgrows_the_worklist_goes_on_by_levels(driver):
    driver.run(_large_cones)


def _cones(count):
    with api.open_backend("cuda").open(problem_of(random_arrays(2, widths=[9, 9, 9]))) as session:
        session.propagate()
        for node in range(count):
            session.patch_loads([node], 0.5)
            session.propagate_cone()


def test_a_patch_and_its_cone_are_one_launch_and_one_wait(standin):
    def calls(cones):
        driver = standin()
        driver.run(_cones, cones)
        return Counter(call.split()[0] for call in driver.calls("cu"))

    once = calls(1)
    assert once["cuMemAlloc"] == 1
    added = dict.fromkeys(["cuCtxPushCurrent", "cuGraphLaunch", "cuStreamSynchronize", "cuCtxPopCurrent"], 1)
    assert calls(2) - once == added


def _deep():
    cuda = api.open_backend("cuda")
    with cuda.open(problem_of(chain(8300))) as session:
        full = session.propagate(read=[8299])
        session.patch_loads([8250], 1.0)
        cone = session.propagate_cone()

        def cancel_midway(phase, fraction):
            if fraction:
                session.cancel()

        with pytest.raises(api.AtlasError, match="was cancelled"):
            session.propagate(progress=cancel_midway)
        with pytest.raises(api.AtlasError, match="cancelled or failed"):
            session.propagate_cone()
    return full.values.arrival[0, 0, 1], full.launches, cone.nodes_evaluated, cone.launches


def test_narrow_levels_share_a_launch_and_can_be_cancelled_between_graphs(driver):
    assert driver.run(_deep) == (8299, 2, 1, 1)


def _samples():
    allocate_apart()
    cpu, cuda = api.open_backend("cpu"), api.open_backend("cuda")
    variation = Variation(70, 9, 0.1, 0.1)
    problems = [*(random_arrays(seed, widths=[9, 8, 1, 2, 0, 8]) for seed in range(6)), latch_loop(1.1)]
    for seed, arrays in enumerate(problems):
        source = samples.random_source(cuda, arrays, seed)
        sampler = cuda._sampler(source, 64)
        found = sampler.run(variation, 2**32 - 70, 70)
        sampler.close()
        assert found.tobytes() == cpu._sampler(source, 70).run(variation, 2**32 - 70, 70).tobytes(), seed


def test_samples_equal_the_cpus_bit_for_bit(driver):
    driver.run(_samples)


def _propagate(name="cuda", device=0, read="none", repeat=1):
    backend = api.open_backend(name, device=device)
    with backend.open(problem_of(random_arrays(2, widths=WIDE))) as session:
        for _ in range(repeat):
            session.propagate(read=read)
        return backend.description, [notice.code for notice in session.warnings]


def failure_of(driver, *arguments):
    with pytest.raises(api.AtlasError) as caught:
        driver.run(_propagate, *arguments)
    return caught.value


def test_levels_are_replayed_and_only_what_is_asked_for_comes_back(standin):
    driver = standin()
    driver.run(_propagate, "cuda", 0, [5], 2)
    assert len(driver.calls("cuGraphInstantiate")) == 2  # the levels, and the walk of a cone
    assert len(driver.calls("cuGraphLaunch")) == 2
    captured, *copied = (int(call.split()[1]) for call in driver.calls("cuMemcpyDtoHAsync"))
    assert captured < 5000 and sum(copied) < 600


def test_a_problem_too_large_is_refused_before_any_upload(standin):
    driver = standin(Gpu(memory=50_000))
    error = failure_of(driver)
    assert (error.kind, error.code) == ("INPUT_REJECTED", "A0502")
    assert "bytes, and GPU 0 (NVIDIA H100 80GB HBM3) has 50,000 free" in error.message
    assert driver.calls("cuMemAlloc") == []


@pytest.mark.parametrize(
    ("name", "fail", "kind", "code"),
    [
        ("cuda", {"cuInit": 100}, "BACKEND_UNAVAILABLE", "A0501"),
        ("cuda", {"cuDeviceGetAttribute 75": 999}, "BACKEND_UNAVAILABLE", "A0501"),
        ("cuda", {"cuMemAlloc": 2}, "INPUT_REJECTED", "A0502"),
        ("cuda", {"cuLaunchKernel": 701}, "INTERNAL", "A0504"),
        ("cuda", {"run propagate_f64": 719}, "INTERNAL", "A0504"),
        ("gpu", {"run self_test": DO_NOTHING}, "BACKEND_UNAVAILABLE", "A0501"),
    ],
)
def test_a_failure_is_coded_and_leaks_nothing(standin, name, fail, kind, code):
    error = failure_of(standin(fail=fail), name)
    assert (error.kind, error.code) == (kind, code)


def test_optional_attributes_only_warn(standin):
    driver = standin(
        fail={f"cuDeviceGetAttribute {each}": 999 for each in (MULTIPROCESSOR_COUNT, L2_CACHE_SIZE)}
    )
    assert driver.run(_propagate, "gpu")[1] == ["A0507", "A0507"]


def test_the_chosen_one_of_several_devices_is_used(standin):
    driver = standin(Gpu("8.0", "A100"), Gpu())
    assert driver.run(_propagate, "cuda", 1)[0] == "NVIDIA H100 80GB HBM3, sm_90a"
    assert failure_of(driver, "cuda", 2).code == "A0501"


def _fail_then_go_on():
    with api.open_backend("cuda").open(problem_of(chain(4))) as session:
        session.propagate()
        with pytest.raises(api.AtlasError, match="cuGraphLaunch failed"):
            session.propagate()
        with pytest.raises(api.AtlasError, match="cancelled or failed"):
            session.propagate_from(1)
        return session.propagate(read=[3]).values.arrival[0, 0, 0]


def test_after_a_failed_launch_only_a_full_propagation_is_taken(standin):
    assert standin(fail={"cuGraphLaunch": Fault(701, after=1, times=1)}).run(_fail_then_go_on) == 3
