import pytest

from atlas_cli.core.errors import AtlasError
from atlas_cli.formats.hardware_toml import parse_target
from tests.support.mutation import mutants, outcomes

TEXT = '# Größe\n[hardware]\nvendor = "nvidia"\narch = "sm_90a"\ncompute_capability = "9.0"\nsm_count = 132\n'


def parse(content):
    return parse_target(content if isinstance(content, bytes) else content.encode(), "hw", "hw/HARDWARE.toml")


@pytest.mark.parametrize(
    "content",
    [
        TEXT.replace("\n", "\r\n").encode("utf-8-sig"),
        TEXT.strip().encode("latin-1"),
        TEXT.replace('"nvidia"', '"NVIDIA"').replace('"9.0"', "9.0").replace(" = ", "\t=\t"),
        TEXT + 'colour = "green"\n[build]\narch = 1\n[[kernels]]\nname = "k"\n',
    ],
)
def test_the_form_and_unknown_keys_make_no_difference(content):
    assert parse(content) == parse(TEXT)


@pytest.mark.parametrize(
    "fields",
    [
        'vendor = "amd"\narch = "gfx1151"\nsm_count = "n/a"',
        'vendor = "apple"',
        'arch = "metal3.1"',
        'arch = "sm_9"',
    ],
)
def test_other_hardware_has_no_cuda_arch(fields):
    assert parse(f"[hardware]\n{fields}").arch is None


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (TEXT.replace("= 132", "="), "line 6"),
        (TEXT.replace("132", '"132"'), "hardware.sm_count"),
        (TEXT.replace('"9.0"', '"nine"'), "hardware.compute_capability"),
        (TEXT.replace('"sm_90a"', "90"), "hardware.arch"),
        ("[build]", "no [hardware] table"),
        ("a = " + "[" * 100_000, "not TOML"),
        ("a = " + "9" * 100_000, "not TOML"),
        ("\n" + "a." * 1000 + "a = 1", "line 2 has more dotted parts"),
    ],
    ids=range(8),
)
def test_a_malformed_file_is_refused_with_its_place(content, words):
    with pytest.raises(AtlasError) as caught:
        parse(content)
    assert caught.value.message.startswith("hw/HARDWARE.toml: ")
    assert words in caught.value.message


def test_any_damage_ends_in_a_target_or_a_coded_error():
    assert outcomes(parse, mutants(TEXT.encode(), 2000)) == {"ok", "A0102"}
