from pathlib import Path

import pytest

from atlas_cli.core.errors import AtlasError
from atlas_cli.core.gpu.build import Build, CompiledModule
from atlas_cli.core.gpu.names import Version, parse_arch
from atlas_cli.formats.kernel_build import decode_build, encode_build
from tests.support.mutation import byte_mutants

VERSION_1 = Path(__file__).with_name("kernels_v1.build")
BUILD = Build(
    parse_arch("sm_90a"),
    "hopper",
    Version(13, 0),
    (CompiledModule("a/b.cu", "f" * 64, b"\x7fELF\xff", b"//\0", "é"),),
)


def test_version_1_opens_and_a_build_survives_the_round_trip():
    assert decode_build(VERSION_1.read_bytes(), "f") == decode_build(encode_build(BUILD), "f") == BUILD


def test_a_newer_version_is_refused():
    with pytest.raises(AtlasError, match=r"f: a newer Atlas wrote this build \(format 2; this one reads 1\)"):
        decode_build(encode_build(BUILD).replace(b"kernels 1", b"kernels 2"), "f")


def test_every_mutation_is_refused_or_changes_nothing():
    for mutant in byte_mutants(encode_build(BUILD), 3000):
        try:
            assert decode_build(mutant, "f") == BUILD
        except AtlasError as failure:
            assert failure.code == "A0510"
