"""What the CUDA backend does about its process and its host: forks, shared memory, and start-up."""

import multiprocessing
from pathlib import Path

import pytest

from atlas_cli import api
from atlas_cli.backends.cuda.device import open_device
from atlas_cli.backends.cuda.self_test import self_test
from atlas_cli.workflows.kernels import kernel_library
from tests.support.driver import INTEGRATED, Gpu
from tests.support.random_problems import chain, problem_of


def _propagate(backend):
    with backend.open(problem_of(chain(3))) as session:
        session.propagate()


def _in_a_forked_worker(work):
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)

    def serve():
        try:
            work()
            sender.send("worked")
        except api.AtlasError as error:
            sender.send(f"{error.code} {error.hint}")

    worker = context.Process(target=serve)
    worker.start()
    try:
        return receiver.recv() if receiver.poll(120) else "hangs"
    finally:
        worker.kill()
        worker.join()


def _forks():
    def afresh():
        _propagate(api.open_backend("cuda"))

    outcomes = [_in_a_forked_worker(afresh)]
    backend = api.open_backend("cuda")
    outcomes.append(_in_a_forked_worker(lambda: _propagate(backend)))  # while it is still starting
    with backend.open(problem_of(chain(3))) as session:
        outcomes += [_in_a_forked_worker(afresh), _in_a_forked_worker(session.propagate)]
        outcomes.append(_in_a_forked_worker(session.close))
        session.propagate()
    return outcomes


def test_a_worker_that_is_forked_after_cuda_started_is_told_to_spawn(standin):
    before, *after, closing = standin().run(_forks)
    assert (before, closing) == ("worked", "worked")
    assert [outcome.startswith("A0501") and "spawn" in outcome for outcome in after] == [True] * 3


def _on_the_gpu():
    _propagate(api.open_backend("cuda"))


def test_page_cache_is_free_memory_only_where_the_gpu_shares_the_hosts(standin):
    all_cached = {"STANDIN_PAGE_CACHE": str(1 << 40)}
    standin(Gpu(attributes={INTEGRATED: 1})).run(_on_the_gpu, env=all_cached)
    with pytest.raises(api.AtlasError, match="has 0 free"):
        standin().run(_on_the_gpu, env=all_cached)


def _memory():
    return open_device().memory().free


def test_no_more_of_the_hosts_memory_is_free_than_the_gpu_has(standin):
    small = standin(Gpu(memory=1 << 20, attributes={INTEGRATED: 1}))
    assert small.run(_memory, env={"STANDIN_PAGE_CACHE": "4096"}) == 1 << 20


def _loads_nvrtc():
    self_test(open_device().attributes.ordinal, kernel_library())
    return "libnvrtc" in Path("/proc/self/maps").read_text()


def test_cached_kernels_load_without_nvrtc(standin, tmp_path):
    driver, cache = standin(), {"ATLAS_CACHE_DIR": str(tmp_path)}
    assert [driver.run(_loads_nvrtc, env=cache) for _ in range(2)] == [True, False]
    with pytest.raises(api.AtlasError, match="the driver supports only CUDA 12"):
        standin(version=12080).run(_loads_nvrtc, env=cache)
