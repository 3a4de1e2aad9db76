import ctypes
import gc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from atlas_cli.backends.cuda import attributes
from atlas_cli.backends.cuda.device import open_device
from atlas_cli.backends.cuda.driver import call
from atlas_cli.backends.cuda.memory import Buffer, Staging
from atlas_cli.backends.cuda.stream import Event, Stream
from atlas_cli.core.errors import AtlasError
from tests.support.driver import COMPUTE_MODE, Fault, Gpu
from tests.support.kernels import KERNELS, load_source, run_kernel

SOURCE = KERNELS / "together.cu"


class Scale(ctypes.Structure):
    _fields_ = (
        ("source", ctypes.c_uint64),
        ("target", ctypes.c_uint64),
        ("count", ctypes.c_uint32),
        ("factors", ctypes.c_double * 4),
    )


def scale_through_staging(values, factors, as_bytes):
    device, size = open_device(), values.nbytes
    kernel = load_source(SOURCE).kernel("scale")
    with Stream(device) as stream, Buffer(device, 2 * size) as buffer, Staging(device, 2 * size) as staging:
        before, after = staging.array(np.float64, len(values)), staging.array(np.float64, offset=size)
        source, target = buffer.span(0, size), buffer.span(size, size)
        job = Scale(source.address, target.address, len(values), factors)
        before[:] = values
        stream.upload(source, before)
        stream.launch(kernel, 8, 128, bytes(job) if as_bytes else job, np.float64(0.1))
        stream.download(after, target)
        stream.synchronize()
    return after  # an array outlives its closed staging


@pytest.mark.parametrize("as_bytes", [True, False])
def test_a_struct_and_a_scalar_reach_the_kernel(driver, as_bytes):
    values, factors = np.random.default_rng(0).normal(size=1000), (0.3, 1.7, -2.9, 1e-3)
    result = driver.run(scale_through_staging, values, factors, as_bytes)
    assert result.tobytes() == (values * np.tile(factors, 250) + 0.1).tobytes()


def test_staging_is_not_write_combined(standin):
    driver = standin()
    driver.run(scale_through_staging, np.ones(4), (1, 1, 1, 1), True)
    assert driver.calls("cuMemHostAlloc") == ["cuMemHostAlloc 64 flags=0"]


def replay_three_times():
    device, increment = open_device(), load_source(SOURCE).kernel("increment")
    with Stream(device) as stream, Buffer(device, 512) as buffer, Staging(device, 512) as staging:
        values, seen = staging.array(np.int32), []

        def work():
            stream.upload(buffer, values)
            stream.launch(increment, 2, 64, buffer)
            stream.launch(increment, 1, 64, buffer.span(256, 256))
            stream.download(values, buffer)

        values[:] = 10
        with stream.capture(work) as graph, Event(device) as start, Event(device) as end:
            stream.synchronize()
            for _ in range(3):
                seen.append((int(values[0]), int(values[-1])))
                stream.record(start)
                stream.replay(graph)
                stream.record(end)
                assert 0 < end.seconds_since(start) < 60
            return [*seen, (int(values[0]), int(values[-1]))]


def test_a_graph_runs_nothing_when_captured_and_everything_when_replayed(driver):
    assert driver.run(replay_three_times) == [(10, 10), (11, 12), (12, 14), (13, 16)]


def copy_after_a_failed_capture():
    device, result = open_device(), np.empty(8, np.uint8)
    with Stream(device) as stream, Buffer(device, 8) as first, Buffer(device, 8) as second:
        with pytest.raises(KeyboardInterrupt):
            stream.capture(lambda: (stream.fill(first, 9), interrupt()))
        stream.fill(first, 1)
        stream.fill(second, 2)
        stream.copy(second.span(2, 6), first.span(0, 3))
        while not stream.is_idle():
            pass
        stream.download(result, second)
        stream.synchronize()
    return result.tolist()


def interrupt():
    raise KeyboardInterrupt


def test_a_stream_works_on_after_a_failed_capture(driver):
    assert driver.run(copy_after_a_failed_capture) == [2, 2, 1, 1, 1, 2, 2, 2]


def move_nothing():
    device = open_device()
    with Stream(device) as stream, Buffer(device, 0) as buffer, Staging(device, 0) as staging:
        stream.upload(buffer, np.empty(0))
        stream.fill(buffer)
        stream.copy(buffer, buffer)
        stream.download(staging.array(np.float64), buffer)
        stream.synchronize()
        return buffer.nbytes, staging.nbytes


def test_empty_arrays_need_no_special_care(driver):
    assert driver.run(move_nothing) == (0, 0)


def misuse():
    device, increment = open_device(), load_source(SOURCE).kernel("increment")
    with Stream(device) as stream, Buffer(device, 16) as buffer:
        mistakes = {
            "24 bytes at 0 lie outside 16 bytes": lambda: stream.upload(buffer, np.zeros(3)),
            "8 bytes at 0 lie outside 4 bytes": lambda: stream.download(np.zeros(1), buffer.span(4, 4)),
            "4 bytes at -1": lambda: buffer.span(-1, 4),
            "not contiguous": lambda: stream.upload(buffer, np.zeros(4)[::2]),
            "read-only": lambda: stream.download(np.frombuffer(bytes(8)), buffer),
            r"parameters of \(8,\) bytes, not \(4,\)": lambda: stream.launch(increment, 1, 1, np.int32(0)),
        }
        for message, mistake in mistakes.items():
            with pytest.raises(ValueError, match=message):
                mistake()
    buffer.close()
    stream.synchronize()


def test_misuse_is_refused_before_it_reaches_the_driver(driver):
    with pytest.raises(ValueError, match="this Stream is closed"):
        driver.run(misuse)


def open_in_the_background(ordinal):
    with ThreadPoolExecutor(4) as pool:
        devices = set(pool.map(open_device, [ordinal] * 4))
    (device,) = devices
    with Buffer(device, 64):
        return int(device.call("cuCtxGetDevice")), int(call("cuCtxGetCurrent"))


def test_a_context_made_on_one_thread_serves_another_and_leaves_it_as_it_was(driver):
    assert driver.run(open_in_the_background, 0) == (0, 0)


def test_the_context_is_made_once_and_on_the_gpu_asked_for(standin):
    driver = standin(Gpu(), Gpu())
    assert driver.run(open_in_the_background, 1) == (1, 0)
    assert driver.calls("cuDevicePrimaryCtx") == ["cuDevicePrimaryCtxRetain 1"]


def current_around_another_librarys_context():
    before = attributes.current_device()
    call("cuCtxPushCurrent", call("cuDevicePrimaryCtxRetain", 1))
    open_device(0).memory()
    return before, attributes.current_device()


def test_the_current_device_is_that_of_the_threads_context(standin):
    assert standin(Gpu(), Gpu()).run(current_around_another_librarys_context) == (0, 1)


def free_memory_around_a_dropped_buffer():
    device = open_device()
    readings = [device.memory().free]
    buffer = Buffer(device, 64 << 20)
    readings.append(device.memory().free)
    del buffer
    gc.collect()
    return [*readings, device.memory().free]


def test_free_memory_is_never_cached_and_a_dropped_buffer_is_freed(standin):
    readings = standin(Gpu(memory=100 << 20)).run(free_memory_around_a_dropped_buffer)
    assert readings == [100 << 20, 36 << 20, 100 << 20]


def allocate_too_much():
    device = open_device()
    with pytest.raises(AtlasError) as raised:
        Buffer(device, 1 << 46)
    with Buffer(device, 64):  # the context lives on
        return raised.value


def test_running_out_of_memory_gives_the_bytes_needed_and_free(driver):
    error = driver.run(allocate_too_much)
    assert (error.code, error.kind) == ("A0502", "INPUT_REJECTED")
    assert "cannot allocate 70,368,744,177,664 bytes: " in error.message
    assert error.message.endswith(" are free")


@pytest.mark.parametrize(
    ("fail", "code", "words"),
    [
        ({"cuInit": 802}, "A0501", "Fabric Manager"),
        ({"cuDevicePrimaryCtxRetain": 46}, "A0501", "CUDA_ERROR_DEVICE_UNAVAILABLE (46)"),
        ({"cuDevicePrimaryCtxRetain": 2}, "A0501", "CUDA_ERROR_OUT_OF_MEMORY (2)"),
        ({"cuModuleLoadData": 209}, "A0501", "no kernel image is available"),
        ({"cuMemAlloc": Fault(2, after=1)}, "A0502", "cannot allocate 256 bytes"),
        ({"cuLaunchKernel": 701}, "A0504", "cuLaunchKernel failed with CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES"),
        ({"run": 719}, "A0504", "CUDA_ERROR_LAUNCH_FAILED (719): unspecified launch failure"),
        ({"cuStreamSynchronize": 214}, "A0504", "uncorrectable ECC error"),
        ({"cuStreamSynchronize": 777}, "A0504", "777"),
    ],
)
def test_each_driver_failure_has_its_code_and_leaks_nothing(standin, fail, code, words):
    arrays = np.zeros(64, np.int32), np.zeros(64, np.int32)
    with pytest.raises(AtlasError) as raised:
        standin(fail=fail).run(run_kernel, SOURCE, "tables_and_calls", 1, 64, *arrays)
    assert raised.value.code == code
    assert words in f"{raised.value.message} {raised.value.hint}"


def test_a_prohibited_gpu_is_unavailable(standin):
    with pytest.raises(AtlasError, match="busy or unavailable") as raised:
        standin(Gpu(attributes={COMPUTE_MODE: 2})).run(open_device)
    assert raised.value.code == "A0501"
