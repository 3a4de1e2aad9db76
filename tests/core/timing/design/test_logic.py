import random
from itertools import product

import pytest

from atlas_cli.core.timing.design.liberty.logic import Sense
from atlas_cli.formats.liberty.functions import parse_function

MUX = parse_function("(A & !S) | (B & S)")


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("A B + C", lambda a, b, c: (a and b) or c),
        ("A' * (B | !C)", lambda a, b, c: not a and (b or not c)),
        ("A & B ^ C", lambda a, b, c: a and b != c),
        ("!(A+B)'C", lambda a, b, c: (a or b) and c),
        ("A!B || 0 && C", lambda a, b, c: a and not b),
        (r"\"A\" & 1", lambda a, b, c: a),
    ],
)
def test_the_operators_bind_as_liberty_says(text, meaning):
    for values in product([False, True], repeat=3):
        assert parse_function(text).value(dict(zip("ABC", values, strict=True))) == meaning(*values)


@pytest.mark.parametrize("text", ["", "A &", "& A", "(A", "A)", "()", "'", 'A"'])
def test_what_is_no_expression_is_refused(text):
    with pytest.raises(ValueError, match=r"out of place|too soon"):
        parse_function(text)


def test_constants_refine_value_and_sense():
    assert MUX.value({"A": True, "B": True}) is True
    assert MUX.value({"A": True}) is None
    assert MUX.sense("S", {}) == Sense.NON_UNATE
    assert MUX.sense("S", {"A": True}) == Sense.NEGATIVE
    assert MUX.sense("A", {}) == Sense.POSITIVE
    assert MUX.sense("A", {"S": True}) is None


def test_very_wide_and_very_deep_expressions_are_quick():
    wide = parse_function(" & ".join(f"A{index}" for index in range(200)))
    assert (wide.value({}), wide.value({"A199": False})) == (None, False)
    assert wide.sense("A0", {"A150": False}) is None
    assert parse_function("(!" * 20_001 + "A" + ")" * 20_001).sense("A", {}) == Sense.NEGATIVE


def test_random_expressions_agree_with_python():
    rng = random.Random(2)
    for _ in range(100):
        parts = rng.choices("ABCD", k=6)
        while len(parts) > 1:
            parts.append(f"{rng.choice(['', '~'])}({parts.pop(0)}{rng.choice('&|^')}{parts.pop()})")
        rows = [dict(zip("ABCD", (*free, 1, 0), strict=True)) for free in product([0, 1], repeat=2)]
        outcomes = {bool(eval(parts[0], {}, row) & 1) for row in rows}
        expected = outcomes.pop() if len(outcomes) == 1 else None
        assert parse_function(parts[0]).value({"C": True, "D": False}) == expected
