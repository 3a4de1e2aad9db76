import io
import zipfile

import numpy as np
import pytest

from atlas_cli import api
from atlas_cli.formats import npz
from atlas_cli.workflows.timing.problems import load_problem
from tests.support import plain_timer
from tests.support.random_problems import chain, problem_of, random_arrays


@pytest.fixture
def path(tmp_path):
    return tmp_path / "problem.npz"


def result_of(path):
    problem = load_problem(path).problem
    return plain_timer.outcome(api.propagate_levels(problem.graph, problem.lut_bank, problem.state))


def refusal(path):
    with pytest.raises(api.AtlasError) as caught:
        load_problem(path)
    assert (caught.value.kind, caught.value.code) == ("CORRUPT_TABLE", "A0505")
    assert caught.value.message.startswith(str(path))
    return caught.value.message


def narrowed(array):
    if array.dtype.kind == "i":
        return array.astype(np.uint32 if array.min() >= 0 else np.int16)
    return array.astype(np.float16) if array.dtype.kind == "f" else array


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
@pytest.mark.parametrize(
    "recast",
    [
        np.asarray,
        narrowed,
        lambda array: array.astype(array.dtype.newbyteorder()),
        lambda array: np.array(array, order="F"),
        lambda array: array.astype(np.longdouble) if array.dtype.kind == "f" else array,
    ],
)
def test_any_type_and_order_gives_the_same_bits(path, save, recast):
    arrays = random_arrays(8, maps=True, wires=True)  # quarters, which float16 holds exactly
    save(path, notes=np.array(["ignored"], object), **{name: recast(array) for name, array in arrays.items()})
    assert result_of(path) == plain_timer.propagate(arrays)


def test_an_empty_problem_is_legal(path):
    np.savez(path, **dict.fromkeys(chain(2), ()) | {"format": 1, "level_start": [0], "arc_start": [0]})
    assert result_of(path) == {}


def test_our_files_are_aligned_repeatable_and_open_in_numpy(path):
    problem = problem_of(random_arrays(2, maps=True, wires=True, feedback=1))
    api.write_problem(path, problem)
    first = path.read_bytes()
    api.write_problem(path, problem)
    assert path.read_bytes() == first
    ours = load_problem(path).arrays
    with np.load(path) as theirs:
        for name, array in problem.arrays().items():
            assert np.array_equal(theirs[name], array)
            assert ours[name].ctypes.data % 64 == 0


def test_foreign_and_truncated_files(path):
    np.savez(path, **chain(3))
    whole = path.read_bytes()
    for content in (b"", b"module top;", whole[: len(whole) // 2], whole[:-1], whole[100:]):
        path.write_bytes(content)
        refusal(path)
    np.savez(path, weights=np.zeros(3))
    assert "not a timing problem" in refusal(path)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"format": 2}, "format is 2, but this version of Atlas reads format 1"),
        ({"format": 1.0}, "format must be an integer scalar"),
        ({"load": np.array([None])}, "the array load is damaged (it is pickled)"),
        ({"arc_source": [0, 2]}, "arc_source[1] is 2, but a source must be a node of a lower level"),
    ],
)
def test_a_bad_file_names_its_array(path, changes, message):
    np.savez(path, **chain(3) | changes)
    assert message in refusal(path)


def test_a_flipped_bit_in_a_large_stored_array_is_noticed(path):
    np.savez(path, **chain(5000) | {"load": np.full((5000, 2, 2), 1.5)})
    content = bytearray(path.read_bytes())
    content[content.rindex(np.float64(1.5).tobytes())] ^= 1
    path.write_bytes(content)
    assert "the array load is damaged (its checksum is wrong)" in refusal(path)


def test_a_header_cannot_ask_for_more_than_the_file_holds(path):
    np.savez(path, **{name: array for name, array in chain(3).items() if name != "table_data"})
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(header, {"descr": "<f8", "fortran_order": False, "shape": (2**40,)})
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("table_data.npy", header.getvalue())
    assert "its size does not match its shape" in refusal(path)


def test_compressed_arrays_past_the_limit_are_not_inflated(path, monkeypatch):
    monkeypatch.setattr(npz, "MOST_INFLATED_BYTES", 100_000)
    np.savez_compressed(path, **chain(3) | {"table_data": np.zeros(100_000)})
    with pytest.raises(api.AtlasError, match="more than 100,000 bytes") as caught:
        load_problem(path)
    assert caught.value.kind == "INPUT_REJECTED"


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_mutated_files_give_the_right_result_or_a_coded_error(tmp_path, path, save):
    arrays = chain(4)
    save(path, **arrays)
    whole, expected, rng, refused = (
        path.read_bytes(),
        plain_timer.propagate(arrays),
        np.random.default_rng(1),
        0,
    )
    for trial in range(400):
        content = np.frombuffer(whole, np.uint8).copy()
        content[rng.integers(len(content), size=2)] = rng.choice([0, 1, 8, 99, 128, 255], 2)
        mutant = tmp_path / f"{trial}.npz"
        content.tofile(mutant)
        try:
            assert result_of(mutant) == expected
        except api.AtlasError as error:
            refused += 1
            assert error.kind.exit_code == 3
    assert refused > 200
