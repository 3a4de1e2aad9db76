import random
import re

import numpy as np
import pytest

from atlas_cli.core.timing.design.netlist.names import DIVIDER, Names

PATHS = ["a", "a[1]", "a[10]", "a1", "u1|x", "u1|u2|x", "u1/flat", "Größe"]
NAMES = Names.of(path.replace("|", DIVIDER) for path in PATHS)


@pytest.mark.parametrize(
    ("pattern", "options", "expected"),
    [
        ("a[1]", {}, ["a[1]"]),
        ("a[*]", {}, ["a[1]", "a[10]"]),
        ("a[?]", {}, ["a[1]"]),
        ("u1*", {}, ["u1/flat"]),
        ("u1/*", {}, ["u1/x", "u1/flat"]),
        ("*/*/x", {}, ["u1/u2/x"]),
        ("x", {}, []),
        ("x", {"hierarchical": True}, ["u1/x", "u1/u2/x"]),
        ("u2/?", {"hierarchical": True}, ["u1/u2/x"]),
        ("A1", {"ignore_case": True}, ["a1"]),
        ("Grö*", {}, ["Größe"]),
    ],
)
def test_wildcards_stay_within_a_level_and_brackets_are_literal(pattern, options, expected):
    assert NAMES.take(NAMES.match(pattern, **options)).tolist() == expected


def test_a_path_is_found_as_users_type_it():
    assert [NAMES.find(path.replace("|", "/")) for path in PATHS] == list(range(len(PATHS)))
    assert NAMES.find("u1/u2") == Names.of([]).find("") == -1
    assert (NAMES.local(5), NAMES.local(6)) == ("x", "u1/flat")


def test_patterns_agree_with_regular_expressions():
    rng = random.Random(1)
    words = ["".join(rng.choices("ab[" + DIVIDER, k=rng.randrange(12))) for _ in range(300)]
    names = Names.of(words)
    assert names.find_all(Names.of(names.tolist())).tolist() == [words.index(word) for word in words]
    meanings = {"*": f"[^{DIVIDER}]*", "?": f"[^{DIVIDER}]", "/": DIVIDER, "[": r"\["}
    for _ in range(300):
        pattern = "*" + "".join(rng.choices("ab[/**?", k=rng.randrange(6)))
        regex = re.compile("".join(meanings.get(c, c) for c in pattern))
        assert names.match(pattern).tolist() == [
            row for row, word in enumerate(words) if regex.fullmatch(word)
        ]


def test_the_index_of_trigrams_loses_no_match():
    rng = random.Random(2)
    words = [f"u{n // 700}{DIVIDER}{rng.choice(['Reg', 'gate', 'a/b'])}_{n}[{n % 8}]" for n in range(9000)]
    names, found = Names.of(words), 0
    for _ in range(200):
        marks = list(rng.choice(words).replace(DIVIDER, "/").swapcase()[rng.choice([0, 0, 3]) :])
        marks[(at := rng.randrange(len(marks))) : at + rng.randrange(4)] = rng.choice("*?")
        options = {"hierarchical": True, "ignore_case": True}
        expected = names.match("".join(marks), **options).tolist()
        assert names.match("".join(marks), **options, indexed=True).tolist() == expected
        found += bool(expected)
    assert found > 50


def test_a_pattern_of_many_stars_does_not_backtrack():
    assert len(Names.of(["a" * 2000]).match("*a" * 200 + "b")) == 0


@pytest.mark.parametrize("start", [[], [1, 3], [0, 2], [0, 5, 3]])
def test_arrays_from_a_damaged_file_are_not_sound(start):
    assert NAMES.is_sound()
    assert not Names(np.zeros(3, np.uint8), np.array(start, np.int64)).is_sound()


def test_many_names_are_found_in_two_halves():
    names = Names.of(f"n{number}" for number in range(0, 70_001, 2))
    found = names.find_all(Names.of(f"n{number}" for number in range(70_001)))
    assert found.tolist() == [-1 if number % 2 else number // 2 for number in range(70_001)]
