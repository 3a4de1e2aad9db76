"""The CUDA backend against the CPU. Each `_scenario` runs in a child process that has the driver."""

import numpy as np
import pytest

from atlas_cli import api
from atlas_cli.backends.cuda import workspace
from atlas_cli.core.timing.sweep.variation import Variation
from tests.support import contract, samples
from tests.support.driver import DO_NOTHING, L2_CACHE_SIZE, MULTIPROCESSOR_COUNT, Fault, Gpu
from tests.support.random_problems import chain, latch_loop, problem_of, random_arrays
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


def _same_bits():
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
    assert contract.outcome(propagated(cuda, problems[2])) == contract.propagate(problems[2])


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
    cuda = api.open_backend("cuda")
    for seed in range(8):
        check_random_walk(cuda, seed, steps=6)
    workspace._CHUNK = 1024  # so that every transfer takes several turns
    check_random_walk(cuda, 7, steps=4, widths=[70, 80, 5, 70])


def test_random_patches_and_scopes_equal_a_full_propagation(driver):
    driver.run(_sessions)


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
    assert driver.run(_deep) == (8299, 3, 1, 2)


def _samples():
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
    assert len(driver.calls("cuGraphInstantiate")) == 1
    assert len(driver.calls("cuGraphLaunch")) == 2
    assert sum(int(call.split()[1]) for call in driver.calls("cuMemcpyDtoHAsync")) < 600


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
        ("cuda", {"cuMemAlloc": Fault(2, after=5)}, "INPUT_REJECTED", "A0502"),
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
