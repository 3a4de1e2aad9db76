"""Seeded damage to a text, a binary or arrays, to show that a reader ends in a result or a coded error."""

import random
import re

import numpy as np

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


def damaged_arrays(arrays, chance):
    """A few of the named arrays get another shape or type, or odd or misplaced values."""
    arrays = dict(arrays)
    for name in chance.sample(sorted(arrays), chance.choice([1, 1, 3])):
        array = arrays[name] = arrays[name].copy()
        if chance.random() < 0.1 or not array.size:
            arrays[name] = chance.choice([array.ravel()[1:], array[None], array.astype(np.float32)])
            continue
        for _ in range(chance.choice([1, 3, array.size])):
            odd = [-1, 0, 1, 2, 100, np.nan if array.dtype.kind == "f" else -(2**31), 1e308]
            with np.errstate(invalid="ignore"):
                value = np.array(chance.choice([*odd, *chance.choices(array.ravel(), k=7)])).astype(
                    array.dtype
                )
            array.flat[chance.randrange(array.size)] = value
    return arrays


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
