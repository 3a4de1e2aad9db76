import pytest

from atlas_cli.api import AtlasError
from atlas_cli.core.plan.cards import named_cards
from atlas_cli.core.plan.sizes import parse_size, rounded


@pytest.mark.parametrize(
    ("text", "size"),
    {
        "34225520640": 34225520640,
        "34,225,520,640": 34225520640,
        "32GiB": 32 << 30,
        "32Gi": 32 << 30,
        " 32 gb ": 32 * 10**9,
        "32\N{NO-BREAK SPACE}GIB": 32 << 30,
        "3.2e10": 32 * 10**9,
        "3.2E+10 bytes": 32 * 10**9,
        "8.2GB": 8_200_000_000,
        ".5KiB": 512,
        "0.1KiB": 102,
        "9007199254740993": 2**53 + 1,
        "0": 0,
    }.items(),
)
def test_sizes_as_people_type_them(text, size):
    assert parse_size(text, "--card-bytes") == size


@pytest.mark.parametrize(
    "text", ["", "GB", "32G", "1,5GB", "-1", "0.5", "nan", "inf", "1e999999", "9" * 5000]
)
def test_what_is_not_a_size_is_refused(text):
    with pytest.raises(AtlasError, match="--card-bytes takes a size"):
        parse_size(text, "--card-bytes")


def test_rounded_sizes():
    assert [rounded(size) for size in (0, 1023, 1536, -(3 << 30))] == [
        "0 B",
        "1023 B",
        "1.50 KiB",
        "-3.00 GiB",
    ]


@pytest.mark.parametrize(
    ("name", "size", "chips"),
    [
        ("n150", 12_884_901_888, 1),
        ("Wormhole n300d", 25_769_803_776, 2),
        ("p100a", 29_947_330_560, 1),
        ("P150b", 34_225_520_640, 1),
        ("p300", 68_451_041_280, 2),
        ("NVIDIA H100", 81_047 << 20, 1),
        ("b300", 273_665 << 20, 1),
        ("GeForce RTX 4090", 24_080 << 20, 1),
        ("gb10", 122_570 << 20, 1),
        ("16 gib", 16 << 30, 1),
    ],
)
def test_cards_by_name(name, size, chips):
    (card,) = named_cards(name)
    assert (card.memory_bytes, card.chips) == (size, chips)
