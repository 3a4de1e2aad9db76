import ctypes
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict

import pytest

from atlas_cli.backends.cuda import attributes
from atlas_cli.core.errors import AtlasError
from tests.support.driver import COMPUTE_CAPABILITY_MAJOR, MULTIPROCESSOR_COUNT, Fault, Gpu

# The numbers of cuda.h, so that the comparison shares nothing with the cache.
REQUIRED = {
    "major": 75,
    "minor": 76,
    "warp_size": 10,
    "max_threads_per_block": 1,
    "max_threads_per_sm": 39,
    "max_grid_blocks": 5,
    "max_shared_memory_per_block": 8,
    "max_registers_per_block": 12,
}
OPTIONAL = {
    "sm_count": 16,
    "l2_bytes": 38,
    "memory_bus_bits": 37,
    "fp64_ratio": 87,
    "concurrent_managed_access": 89,
    "memory_pools": 115,
    "integrated": 18,
}


def cached_and_direct():
    cached = asdict(attributes.device_attributes(0))
    cuda, value = ctypes.CDLL("libcuda.so.1"), ctypes.c_int()
    direct = {"ordinal": 0, "warnings": ()}
    for field, number in (REQUIRED | OPTIONAL).items():
        assert cuda.cuDeviceGetAttribute(ctypes.byref(value), number, 0) == 0
        direct[field] = value.value
    memory, name = ctypes.c_size_t(), ctypes.create_string_buffer(256)
    assert cuda.cuDeviceTotalMem_v2(ctypes.byref(memory), 0) == cuda.cuDeviceGetName(name, 256, 0) == 0
    return cached, direct | {"total_memory": memory.value, "name": name.value.decode()}


def test_each_field_equals_a_direct_query(driver):
    cached, direct = driver.run(cached_and_direct)
    assert cached == direct


def test_no_two_fields_are_confused(standin):
    distinct = {number: 1000 + number for number in (REQUIRED | OPTIONAL).values()}
    cached, direct = standin(Gpu(attributes=distinct)).run(cached_and_direct)
    assert cached == direct


def look_up_from_many_threads():
    start = threading.Barrier(8)

    def look_up(thread):
        start.wait()
        return attributes.device_attributes(thread % 2)

    with ThreadPoolExecutor(8) as pool:
        found = list(pool.map(look_up, range(8)))
        with attributes._filling:  # a later look-up that took the lock would never return
            assert pool.submit(attributes.device_attributes, 1).result(timeout=20) is found[1]
            assert pool.submit(attributes.device_count).result(timeout=20) == 2
    return len(set(map(id, found))), found[0].major, found[1].major


def test_threads_share_one_look_up_for_each_ordinal(standin):
    driver = standin(Gpu("9.0"), Gpu("12.1"))
    assert driver.run(look_up_from_many_threads) == (2, 9, 12)
    queries = driver.calls("cuDevice")
    assert len(queries) == len(set(queries))
    assert not driver.calls("cuDevicePrimaryCtx")


def look_up_twice():
    return attributes.try_device_attributes(0), attributes.try_device_attributes(0)


@pytest.mark.parametrize(
    "call", [*(f"cuDeviceGetAttribute {n}" for n in REQUIRED.values()), "cuDeviceTotalMem"]
)
def test_a_failed_required_field_is_not_cached(standin, call):
    first, second = standin(fail={call: Fault(999, times=1)}).run(look_up_twice)
    assert first is None
    assert (second.major, second.minor, second.warnings) == (9, 0, ())


def test_a_failed_required_field_raises(standin):
    driver = standin(fail={f"cuDeviceGetAttribute {COMPUTE_CAPABILITY_MAJOR}": 999})
    with pytest.raises(AtlasError, match=r"cuDeviceGetAttribute failed with CUDA_ERROR_UNKNOWN \(999\)") as e:
        driver.run(attributes.device_attributes, 0)
    assert e.value.code == "A0501"


@pytest.mark.parametrize("field", OPTIONAL)
def test_a_failed_optional_field_warns_and_stays_zero(standin, field):
    with_no_zero = Gpu(attributes={OPTIONAL["integrated"]: 1})
    driver = standin(with_no_zero, fail={f"cuDeviceGetAttribute {OPTIONAL[field]}": Fault(1, times=1)})
    first, second = driver.run(look_up_twice)
    assert first == second
    assert [name for name in OPTIONAL if getattr(first, name) == 0] == [field]
    assert [warning.code for warning in first.warnings] == ["A0507"]


@pytest.mark.parametrize("count", [0, -4])
def test_an_sm_count_below_one_is_a_failure(standin, count):
    found = standin(Gpu(attributes={MULTIPROCESSOR_COUNT: count})).run(attributes.device_attributes, 0)
    assert found.sm_count == 0
    assert found.warnings[0].message == f"the SM count of GPU 0 is unknown: the driver gave {count}"


@pytest.mark.parametrize("ordinal", [-1, 64, 2**40])
def test_an_invalid_ordinal_raises(driver, ordinal):
    with pytest.raises(AtlasError, match=f"there is no GPU {ordinal}: this process sees"):
        driver.run(attributes.device_attributes, ordinal)


def count_three_times():
    return [attributes.try_device_count() for _ in range(3)]


def test_the_count_is_cached_once_it_has_been_read(standin):
    driver = standin(Gpu(), Gpu(), fail={"cuDeviceGetCount": Fault(999, times=1)})
    assert driver.run(count_three_times) == [0, 2, 2]
    assert len(driver.calls("cuDeviceGetCount")) == 2


def test_with_one_device_the_current_one_costs_no_query(standin):
    driver = standin()
    assert driver.run(attributes.current_device) == 0
    assert driver.calls() == ["cuInit", "cuDeviceGetCount"]


def state_twice():
    return attributes.device_state(0), attributes.device_state(0)


def test_clocks_and_compute_mode_are_never_cached(standin):
    driver = standin()
    first, _ = driver.run(state_twice)
    assert (first.sm_clock_khz, first.memory_clock_khz, first.compute_mode) == (1_980_000, 2_619_000, 0)
    assert len(driver.calls("cuDeviceGetAttribute")) == 6


@pytest.mark.parametrize(
    "broken",
    [{"fail": {"cuInit": 100}}, {"fail": {"cuInit": 999}}, {"fail": {"cuInit": 777}}, {"version": 11080}],
)
def test_a_driver_that_does_not_start_is_unavailable(standin, broken):
    driver = standin(**broken)
    with pytest.raises(AtlasError) as raised:
        driver.run(attributes.device_count)
    assert raised.value.code == "A0501"
    assert driver.run(attributes.try_current_device) is None
