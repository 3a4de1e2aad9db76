"""Seeded damage to a text or a binary, for showing that a reader ends in a result or a coded error."""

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
_ODD_NUMBERS = [0, 1, 2, 8, 9, 255, 2**31, 2**40, 2**64 - 1]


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


def byte_mutants(content, count, seed=0, anchors=(0,)):
    """Each has a few fields overwritten, mostly soon after an anchor; some grow or shrink there."""
    rng = random.Random(seed)
    for _ in range(count):
        data = bytearray(content)
        for _ in range(rng.choice([1, 1, 2, 6])):
            at = (rng.choice(anchors) + rng.randrange(rng.choice([64, 256, 1500, len(data)]))) % len(data)
            number = rng.choice(_ODD_NUMBERS).to_bytes(8, "little")
            new = rng.choice([rng.randbytes(1), bytes([rng.randrange(14)]), number[:4], number, b"9" * 6])
            data[at : at + (len(new) if rng.random() < 0.9 else rng.randrange(9))] = new
        yield bytes(data)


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
