"""Correct kernels give numpy's answers, on the stand-in as on a GPU."""

import numpy as np

from tests.support.kernels import KERNELS, run_kernel

SOURCE = KERNELS / "together.cu"


def random_ints(count):
    return np.random.default_rng(count).integers(0, 1000, count, dtype=np.int32)


def test_three_dimensional_grids_and_blocks(driver):
    (out,) = driver.run(run_kernel, SOURCE, "positions", (2, 3, 4), (5, 3, 3), np.zeros((24, 45), np.uint32))
    assert (out == np.arange(24)[:, None] << 16 | np.arange(45)).all()


def sum_blocks(values):
    zeros = np.zeros(len(values), np.int32)
    return run_kernel(
        SOURCE, "block_sums", *values.shape, values, zeros, zeros, shared_bytes=values[0].nbytes
    )


def test_barriers_and_shared_memory(driver):
    values = random_ints(3 * 128).reshape(3, 128)
    _, sums, odd_counts = driver.run(sum_blocks, values)
    assert sums.tolist() == values.sum(axis=1).tolist()
    assert odd_counts.tolist() == (values & 1).sum(axis=1).tolist()


def test_shuffles_and_votes(driver):
    own, lane = random_ints(32), np.arange(32)
    _, out = driver.run(run_kernel, SOURCE, "warp_wide", 1, 32, own, np.zeros((8, 32), np.uint32))
    quads, turns = own.reshape(8, 4), lane // 4
    expected = [
        own[lane ^ 5],
        own[np.where(lane % 8 >= 3, lane - 3, lane)],
        own[np.where(lane % 16 < 13, lane + 3, lane)],
        quads[:, 2].repeat(4),
        np.full(32, ((own & 1) << lane).sum()),
        ((quads % 5 == 0).any(axis=1) + 2 * (quads % 5 != 1).all(axis=1)).repeat(4),
        np.where(turns, (own + own[lane ^ 1]) * 2**turns // 2, own),
        ((own[:, None] % 3 == own % 3) << lane).sum(axis=1),
    ]
    assert out.tolist() == np.array(expected).tolist()


def test_atomics(driver):
    values = np.random.default_rng(1).integers(-(2**50), 2**50, 300)
    results = np.zeros(4, np.int64), np.zeros(3, np.int32), np.zeros(300, np.uint32)
    _, wide, narrow, tickets = driver.run(run_kernel, SOURCE, "atomics", 3, 100, values, *results)
    assert wide.tolist() == [values.min(), values.max(), values[values < 0].max(), values.sum()]
    assert narrow.tolist() == [values.astype(np.int32).min(), 2**20 - 1, 300]
    assert sorted(tickets) == list(range(300))


def test_constants_local_arrays_and_calls(driver):
    keys = random_ints(40)
    _, out = driver.run(run_kernel, SOURCE, "tables_and_calls", 1, 40, keys, np.zeros(40, np.int32))
    primes, steps = np.array([2, 3, 5, 7]), np.array([-1, 10, -100, 0])
    first, second = (keys % 16) ** 2 + keys, (keys // 16 % 16) ** 2 + keys
    assert out.tolist() == (first * primes[keys % 4] + second + steps[keys % 4]).tolist()
