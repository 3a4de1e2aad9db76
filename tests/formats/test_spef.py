import random
from dataclasses import fields

import numpy as np
import pytest

from atlas_cli.core.errors import AtlasError
from atlas_cli.formats.spef import read_spef
from tests.support.mutation import as_saved, mutants
from tests.support.reader_samples import TOP_SPEF
from tests.support.wires import HEADER, net_text


@pytest.mark.parametrize(
    "text", [TOP_SPEF.encode(), *as_saved(TOP_SPEF), TOP_SPEF.replace("10 FF", ".01 pf").encode()], ids=len
)
def test_names_units_triplets_and_couplings_are_resolved(text):
    found = read_spef([text], "top.spef")
    assert found.net_names.tolist() == ["n", "a[0]", "y"]
    terminals = [found.terminal_name(at) for at in range(len(found.terminal_net))]
    assert terminals == ["u.1/Y", "u2/A", "b/i", "a[0]", "u.1/A", "y", "b/o"]
    assert found.terminal_net.tolist() == [0, 0, 0, 1, 1, 2, 2]
    # Either end of a coupling capacitor may be the net's own.
    expected = [[0, 0], [0.01, 0.01], [0, 0], [0.07, 0.09], [0.05, 0.05], [0, 0], [0.01, 0.01], [0, 0]]
    assert found.capacitance == pytest.approx(np.array(expected))
    assert found.resistor_nodes.tolist() == [[0, 3], [3, 1], [3, 2], [4, 5], [6, 7]]
    assert found.resistance[:, 1].tolist() == [1, 2, 0.5, 0, 0.1]
    assert not found.oddities


@pytest.mark.parametrize("root", ["", "/"])
def test_the_divider_may_be_the_delimiter_too_and_begin_a_path(root):
    header = f'*SPEF "x" *DIVIDER / *DELIMITER / *C_UNIT 1 PF *R_UNIT 1 OHM *NAME_MAP *1 {root}a/b/Y *2 A '
    found = read_spef(
        [f"{header}*D_NET {root}n 1 *CONN *I *1 O *I {root}a/c\\/d/*2 I *END".encode()], "top.spef"
    )
    assert (found.instance_names.tolist(), found.pin_names.tolist()) == (["a/b", "a/c/d"], ["Y", "A"])
    assert found.net_names.tolist() == ["n"]


@pytest.mark.parametrize(
    ("old", "new", "code", "message"),
    [
        ("*SPEF", "module", "A0350", "expected *SPEF, found 'module'"),
        ("10 FF", "10 MF", "A0350", "expected PF or FF, found 'MF'"),
        ("*I *2:Y O", "*I *9:Y O", "A0350", "'*9' is not in the *NAME_MAP"),
        ("u2:A 2000", "u2:A 2k", "A0350", "expected a number or a triplet, found '2k'"),
        ("u2:A 2000", "u2:A -1", "A0350", "a resistance that is not negative"),
        ("u2:A 2000", "u2:A 1e30", "A0350", "'1e30' is too large"),
        ("*D_NET y", "*D_NET\u00a0y", "A0350", "which has a character outside ASCII"),
        ("*INDUC", "*BOGUS", "A0350", "found '*BOGUS'"),
        ("*D_NET y", "*R_NET y", "A0351", "a reduced net (*R_NET) is not supported"),
        ("*D_NET y", "*D_NET " + "y" * 5000, "A0003", "past the limit of 4,096 bytes"),
    ],
    ids=lambda value: value[:20],
)
def test_a_fault_is_named_with_its_line(old, new, code, message):
    line = TOP_SPEF[: TOP_SPEF.index(old)].count("\n") + 1
    with pytest.raises(AtlasError, match=f"^top.spef:{line}: ") as raised:
        read_spef([TOP_SPEF.replace(old, new).encode()], "top.spef")
    assert raised.value.code == code
    assert message in raised.value.message


@pytest.mark.parametrize(
    ("text", "message"),
    [(TOP_SPEF[:-5], "found the end of the file"), (TOP_SPEF.replace("*R_UNIT 1 OHM", ""), "R_UNIT before")],
    ids=["cut short", "no unit"],
)
def test_an_incomplete_file_is_refused(text, message):
    with pytest.raises(AtlasError, match=message):
        read_spef([text.encode()], "top.spef")


def contents(text, piece_bytes=None):
    """All that is read, or the error. With `piece_bytes` the text trickles in, and three threads share it."""
    chunks = [text[at : at + 7] for at in range(0, len(text), 7)] if piece_bytes else [text]
    try:
        found = read_spef(chunks, "top.spef", 3, piece_bytes or len(text))
    except AtlasError as error:
        return error.message
    arrays = {field.name: getattr(found, field.name) for field in fields(found)}
    del arrays["instance_names"], arrays["terminal_instance"]  # a name may recur, once for each piece
    terminals = [found.terminal_name(at) for at in range(len(found.terminal_net))]
    return terminals, {
        key: each.tolist() if hasattr(each, "tolist") else each for key, each in arrays.items()
    }


def test_the_result_does_not_depend_on_where_the_text_is_cut():
    def nets(name, value):
        return "".join(
            net_text(
                f"{name}{n}", [f"u{n}:Y", "p"], {"p": value, f"{name}{n}:1": n}, [(f"u{n}:Y", "p", value)]
            )
            for n in range(6)
        )

    text = (
        f"{TOP_SPEF}{nets('a', 1)}/*\n{nets('hidden', 2)}*/\n{nets('b', '1:2:3')}"
        f'*DATE "\n*D_NET"\n*C_UNIT 1 PF *NAME_MAP *90000 late\n{nets("c", 4)}'
        "*D_NET *90000 1 *CONN *P q I *END"
    ).encode()
    _, whole = contents(text)
    assert whole["net_names"] == [
        "n",
        "a[0]",
        "y",
        *(f"{name}{n}" for name in "abc" for n in range(6)),
        "late",
    ]
    assert whole["net_line"][-1] == text.count(b"\n") + 1
    assert [whole["capacitance"][row][0] for row in (9, -3)] == pytest.approx([0.01, 4])
    for each in (text, *mutants(text, 150)):
        assert contents(each, 1) == contents(each, 40) == contents(each)


def test_a_value_is_the_nearest_double():
    rng = random.Random(0)
    words = [
        f"{rng.random() * 10 ** rng.randint(-3, 9):.{rng.randint(0, 17)}{rng.choice('fffe')}}"
        for _ in range(999)
    ]
    words += ["1.", ".5", "+2", "007"]
    text = HEADER + net_text("n", [], {f"n:{at}": word for at, word in enumerate(words)}, [])
    assert read_spef([text.encode()], "top.spef").capacitance[:, 0].tolist() == list(map(float, words))


def test_min_takes_the_lesser_end_of_a_triplet_and_max_the_greater():
    text = HEADER + net_text("n", ["u:Y", "v:A"], {"v:A": "1:2:3"}, [("u:Y", "v:A", "6:5:4")])
    found = read_spef([text.encode()], "top.spef")
    assert (found.capacitance.tolist(), found.resistance.tolist()) == ([[0, 0], [1, 3]], [[4, 6]])


def test_all_reduced_nets_are_counted_in_one_refusal():
    text = HEADER + "*R_NET a 1 *DRIVER u:Y *CELL BUF *C2_R1_C1 1 1 1 *LOADS *RC v:A 1 *END\n" * 3
    with pytest.raises(AtlasError, match=r"^top.spef:2 \(and 2 more\): a reduced net"):
        read_spef([text.encode()], "top.spef")
