"""Forms that today's toolkit does not write, wheels, folders, and the limits."""

import gzip
import os
import struct
import zipfile

import pytest

from atlas_cli.core.errors import AtlasError
from atlas_cli.formats.binaries import span, wheel
from tests.support.gpu_code import libraries, library, listing, unit, write

HOPPER, AMPERE = unit(["sm_90a"]), unit(["sm_80"])
PTX = "// für {\n/* .target sm_50 */\n.version 8.7\n.target sm_90a, debug\n.entry k()\n{\n\tret;\n}\n"


def refusal(path):
    with pytest.raises(AtlasError) as caught:
        libraries(path)
    assert str(path) in caught.value.message
    return caught.value


def zipped(path, members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


@pytest.mark.parametrize(
    ("abi", "version", "flags", "arch", "cuda"),
    [
        (7, 118, 0x500550, "sm_80", 11),
        (7, 129, 0x500D5A, "sm_90a", 12),
        (8, 1, 0x6006402, "sm_100", None),
        (8, 1, 0x600640A, "sm_100a", None),
    ],
)
def test_cubin_headers_of_older_toolkits(tmp_path, abi, version, flags, arch, cuda):
    content = bytearray(library(sections={".text.k": b"code"}))
    content[8] = abi
    struct.pack_into("<HI", content, 18, 190, version)
    struct.pack_into("<I", content, 48, flags)
    path = write(tmp_path / "k.cubin", content)
    assert (listing(path), libraries(path)[0].cuda_major) == ({("cubin", arch): 1}, cuda)


@pytest.mark.parametrize(
    ("content", "cuda"),
    [
        (library(AMPERE), 11),
        (library(AMPERE, runtime="12"), 12),
        (library(AMPERE, sections={".dynstr": b"\0libcudart-a1b2c3d4.so.12.4.127\0"}), 12),
        (library(AMPERE, unit(ptx=["sm_80"], ptx_version="9.1")), 13),
        (library(unit(["sm_80"], cuda=13)), 13),
    ],
)
def test_each_sign_of_the_toolkit_is_read(tmp_path, content, cuda):
    assert {found.cuda_major for found in libraries(write(tmp_path / "k.so", content))[0].units} == {cuda}


def test_relocatable_code_counts_only_where_there_is_no_linked_code(tmp_path):
    left_over = {"__nv_relfatbin": AMPERE}
    assert listing(write(tmp_path / "a", library(HOPPER, sections=left_over))) == {("cubin", "sm_90a"): 1}
    assert listing(write(tmp_path / "b", library(sections=left_over))) == {("cubin", "sm_80"): 1}


def test_padding_between_units_is_passed_over_but_a_hole_is_damage(tmp_path):
    path = write(tmp_path / "k.so", library(HOPPER, bytes(4000), AMPERE, bytes(3)))
    assert len(libraries(path)[0].units) == 2
    assert refusal(write(path, library(HOPPER, bytes(10_000), AMPERE))).code == "A0140"


@pytest.mark.parametrize(
    "content",
    [PTX.encode(), PTX.replace("\n", "\r\n").encode("utf-8-sig"), PTX.strip().encode("latin-1") + b"\0"],
)
def test_ptx_reads_however_it_was_saved(tmp_path, content):
    assert listing(write(tmp_path / "kernel.txt", content)) == {("ptx", "sm_90a"): 1}
    assert listing(write(tmp_path / "kernel.ptx.gz", gzip.compress(content))) == {("ptx", "sm_90a"): 1}


def test_ptx_that_ends_inside_a_function_is_refused(tmp_path):
    assert refusal(write(tmp_path / "k.ptx", PTX.encode()[:-4])).code == "A0140"


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"MZ" + bytes(100), "a Windows binary"),
        (b"!<thin>\n", "a thin archive"),
        (gzip.compress(library(HOPPER)), "a gzip file"),
        (b"version https://git-lfs.github.com/spec/v1\n", "a Git LFS pointer"),
        (b"#!/bin/sh\nexit 0\n", "no format that holds CUDA code"),
    ],
)
def test_another_format_is_refused_by_name(tmp_path, content, words):
    error = refusal(write(tmp_path / "file", content))
    assert (error.code, words in error.message) == ("A0141", True)


def test_a_pipe_is_refused_and_not_waited_for(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    assert "not a regular file" in refusal(tmp_path / "pipe").message
    assert libraries(tmp_path) == ()


def test_a_folder_gives_each_library_once_and_its_loose_images_as_one(tmp_path):
    write(tmp_path / "lib/libk.so.1.2", library(HOPPER))
    (tmp_path / "lib/libk.so").symlink_to("libk.so.1.2")
    (tmp_path / "lib/dangling").symlink_to("nowhere")
    (tmp_path / "lib/loop").symlink_to(tmp_path)
    write(tmp_path / "lib/host.so", library())
    write(tmp_path / "images/a.fatbin", AMPERE)
    write(tmp_path / "images/b.ptx", PTX.encode())
    write(tmp_path / "images/fragment.ptx", b"add.s32 %r1, %r1, 1;")
    zipped(tmp_path / "dist.whl", {"k/_c.so": library(AMPERE)})
    found = [(one.name, len(one.units)) for one in libraries(tmp_path)]
    assert found == [("dist.whl/k/_c.so", 1), ("lib/libk.so.1.2", 1), ("2 loose images", 2)]


def test_a_wheels_member_names_are_never_paths(tmp_path, monkeypatch):
    (work := tmp_path / "work").mkdir()
    monkeypatch.chdir(work)
    monkeypatch.setattr("tempfile.tempdir", str(work))
    monkeypatch.setattr(wheel, "_IN_MEMORY", 1)
    names = ["../escaped.so", f"{tmp_path}/absolute.so"]
    path = zipped(work / "k.whl", dict.fromkeys(names, library(HOPPER)))
    assert [one.name for one in libraries(path)] == names
    assert sorted(tmp_path.rglob("*")) == [work, path]


def test_a_damaged_member_is_named(tmp_path):
    error = refusal(zipped(tmp_path / "k.whl", {"k/_c.so": library(HOPPER)[:-9]}))
    assert "k.whl(k/_c.so): truncated or damaged" in error.message


def test_a_bomb_is_refused_before_it_is_unpacked(tmp_path):
    path = zipped(tmp_path / "k.whl", {"k.so": library(HOPPER) + bytes(wheel.RATIO_APPLIES_FROM)})
    assert "limit of 100 times its size" in refusal(path).message


def test_a_member_is_not_unpacked_beyond_the_size_it_declares(tmp_path):
    content = bytearray(zipped(tmp_path / "k.whl", {"k.so": library(HOPPER) + bytes(1 << 22)}).read_bytes())
    struct.pack_into("<I", content, content.rindex(b"PK\x01\x02") + 24, 1000)
    assert "CRC" in refusal(write(tmp_path / "k.whl", content)).message


def test_a_wheel_past_the_size_limit_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "k.whl", "w") as archive:
        archive.writestr("k.so", library(HOPPER))
        archive.getinfo("k.so").file_size = wheel.UNPACKED_LIMIT + 1
    assert "past the limit of 17,179,869,184" in refusal(tmp_path / "k.whl").message


def test_a_method_that_cannot_be_bounded_is_refused(tmp_path):
    assert refusal(zipped(tmp_path / "k.whl", {"k.so": b"x"}, zipfile.ZIP_BZIP2)).code == "A0141"


def test_too_many_images_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(span, "RECORD_LIMIT", 100)
    for content in (library(*[HOPPER] * 101), unit(["sm_90"] * 101), unit() * 101):
        assert refusal(write(tmp_path / "k", content)).code == "A0003"


def test_too_many_images_across_a_wheel_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("atlas_cli.workflows.doctor.binaries.IMAGE_LIMIT", 3)
    path = zipped(tmp_path / "k.whl", dict.fromkeys("ab", library(HOPPER, AMPERE)))
    assert "more images than the limit of 3" in refusal(path).message


def test_no_room_to_unpack_names_the_fix(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "absent"))
    monkeypatch.setattr(wheel, "_IN_MEMORY", 1)
    assert "TMPDIR" in refusal(zipped(tmp_path / "k.whl", {"k.so": library(HOPPER)})).hint
