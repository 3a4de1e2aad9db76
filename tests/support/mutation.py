"""Seeded damage to a text, for showing that a reader ends in a result or a coded error."""

import random
import re

from atlas_cli.core.errors import AtlasError, Kind

_ODD = [
    b"",
    b"0",
    b"-1",
    b"99999999999999999999",
    b"1e308",
    b"nan",
    b"\0",
    b"\xff",
    b"\\",
    b'"',
    b"/*",
    b"65535",
]


def mutants(text, count, seed=0):
    """Each has a few tokens dropped, repeated, swapped or replaced; some are cut short."""
    rng = random.Random(seed)
    original = re.findall(rb"\w+|\s+|.", text)
    for _ in range(count):
        tokens = list(original)
        for _ in range(rng.choice([1, 1, 1, 2, 4])):
            at = rng.randrange(len(tokens))
            other = rng.randrange(len(tokens))
            alike = [
                token
                for token in rng.choices(original, k=20)
                if token[:1].isalpha() == tokens[at][:1].isalpha()
            ]
            tokens[at : at + rng.choice([0, 1, 1, 1, 5])] = rng.choice(
                [
                    [rng.choice(_ODD)],
                    alike[:1],
                    alike[:1],
                    tokens[other : other + rng.randrange(12)],
                    [rng.randbytes(1)],
                ]
            )
        yield b"".join(tokens[: rng.randrange(len(tokens))] if rng.random() < 0.05 else tokens)


def outcomes(read, texts):
    """The codes that `read` raised, with "ok" for a result. Any other exception fails the test."""
    seen = set()
    for text in texts:
        try:
            read(text)
            seen.add("ok")
        except AtlasError as error:
            assert error.kind != Kind.INTERNAL, text
            seen.add(error.code)
    return seen


def as_saved(text):
    """The same text as editors and other systems write it."""
    yield text.replace("\n", "\r\n").encode()
    yield b"\xef\xbb\xbf" + text.lstrip().encode()
    yield text.replace(" ", "\t").encode()
    yield text.rstrip().encode()
    yield "/* Größe */ // café\n".encode("latin-1") + text.encode()
