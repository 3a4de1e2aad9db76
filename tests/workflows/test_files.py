import gzip
import os
import stat

import pytest

from atlas_cli.core.errors import AtlasError
from atlas_cli.workflows.files import atomic_output, read_input


def test_an_input_reads_the_same_gzipped(tmp_path):
    (tmp_path / "plain").write_bytes(b"text")
    (tmp_path / "packed").write_bytes(gzip.compress(b"te") + gzip.compress(b"xt"))
    assert read_input(tmp_path / "plain", 4) == read_input(tmp_path / "packed", 4) == b"text"


@pytest.mark.parametrize(
    ("content", "code"),
    [
        (gzip.compress(bytes(1 << 24)), "A0003"),
        (gzip.compress(b"text")[:-6], "A0002"),
        (b"\x1f\x8bxyz", "A0002"),
    ],
    ids=["bomb", "truncated", "damaged"],
)
def test_a_bad_gzip_file_is_refused_by_name(content, code, tmp_path):
    (tmp_path / "in.gz").write_bytes(content)
    with pytest.raises(AtlasError, match=r"in\.gz") as caught:
        read_input(tmp_path / "in.gz", 1000)
    assert caught.value.code == code


@pytest.mark.parametrize("failure", [KeyboardInterrupt, SystemExit, ValueError])
def test_an_interrupted_output_leaves_only_the_earlier_file(failure, tmp_path):
    path = tmp_path / "out"
    path.write_text("earlier")
    with pytest.raises(failure), atomic_output(path) as stream:
        stream.write(b"half")
        raise failure
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("out", "earlier")]


def test_an_output_keeps_its_link_and_its_mode(tmp_path):
    target, link = tmp_path / "target", tmp_path / "link"
    target.write_text("earlier")
    target.chmod(0o640)
    link.symlink_to(target)
    with atomic_output(link) as stream:
        stream.write(b"new")
    assert (link.is_symlink(), target.read_text(), stat.S_IMODE(target.stat().st_mode)) == (
        True,
        "new",
        0o640,
    )


def test_a_named_pipe_is_written_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        with atomic_output(pipe) as stream:
            stream.write(b"rows")
        assert (reader.read(), pipe.is_fifo()) == (b"rows", True)
