import numpy as np
import pytest

from atlas_cli.core.errors import AtlasError
from atlas_cli.formats.spef import read_spef
from tests.support.mutation import as_saved
from tests.support.reader_samples import TOP_SPEF


@pytest.mark.parametrize(
    "text", [TOP_SPEF.encode(), *as_saved(TOP_SPEF), TOP_SPEF.replace("10 FF", ".01 pf").encode()], ids=len
)
def test_names_units_triplets_and_couplings_are_resolved(text):
    found = read_spef(text, "top.spef")
    assert found.net_names.tolist() == ["n", "a[0]", "y"]
    terminals = [found.terminal_name(at) for at in range(len(found.terminal_net))]
    assert terminals == ["u.1/Y", "u2/A", "b/i", "a[0]", "u.1/A", "y", "b/o"]
    assert found.terminal_net.tolist() == [0, 0, 0, 1, 1, 2, 2]
    # Either end of a coupling capacitor may be the net's own. Net a[0] has only its total.
    expected = [[0, 0], [0.01, 0.01], [0, 0], [0.07, 0.09], [0.05, 0.05], [0, 0], [0.01, 0.01], [0, 0]]
    assert found.capacitance == pytest.approx(np.array(expected))
    assert found.resistor_nodes.tolist() == [[0, 3], [3, 1], [3, 2], [4, 5], [6, 7]]
    assert found.resistance[:, 1].tolist() == [1, 2, 0.5, 0, 0.1]
    assert not found.may_include_pins


@pytest.mark.parametrize("root", ["", "/"])
def test_the_divider_may_be_the_delimiter_too_and_begin_a_path(root):
    header = f'*SPEF "x" *DIVIDER / *DELIMITER / *C_UNIT 1 PF *R_UNIT 1 OHM *NAME_MAP *1 {root}a/b/Y *2 A '
    found = read_spef(
        f"{header}*D_NET {root}n 1 *CONN *I *1 O *I {root}a/c\\/d/*2 I *END".encode(), "top.spef"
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
        ("*INDUC", "*BOGUS", "A0350", "found '*BOGUS'"),
        ("*D_NET y", "*R_NET y", "A0351", "a reduced net (*R_NET) is not supported"),
        ("*D_NET y", "*D_NET " + "y" * 5000, "A0003", "past the limit of 4,096 bytes"),
    ],
    ids=lambda value: value[:20],
)
def test_a_fault_is_named_with_its_line(old, new, code, message):
    line = TOP_SPEF[: TOP_SPEF.index(old)].count("\n") + 1
    with pytest.raises(AtlasError, match=f"^top.spef:{line}: ") as raised:
        read_spef(TOP_SPEF.replace(old, new).encode(), "top.spef")
    assert raised.value.code == code
    assert message in raised.value.message


@pytest.mark.parametrize(
    ("text", "message"),
    [(TOP_SPEF[:-5], "found the end of the file"), (TOP_SPEF.replace("*R_UNIT 1 OHM", ""), "R_UNIT before")],
    ids=["cut short", "no unit"],
)
def test_an_incomplete_file_is_refused(text, message):
    with pytest.raises(AtlasError, match=message):
        read_spef(text.encode(), "top.spef")
