"""Each instruction against its definition in Python, on edge values. A real GPU checks the definitions."""

import math
import operator
from fractions import Fraction

import numpy as np

from tests.support.kernels import run_kernel

COUNT = 600
INTEGERS = [f"{sign}{size}" for sign in "su" for size in (16, 32, 64)]
DTYPES = {f"{sign}{size}": f"{sign}{size // 8}".replace("s", "i") for sign in "suf" for size in (16, 32, 64)}
DTYPES["count"] = "u4"  # a shift, or a position or length in bits
CONSTRAINTS = {"i2": "h", "u2": "h", "i4": "r", "u4": "r", "i8": "l", "u8": "l", "f4": "f", "f8": "d"}
C_TYPES = {"h": "unsigned short", "r": "unsigned", "l": "unsigned long long", "f": "float", "d": "double"}


def quotient(a, b):
    return math.trunc(Fraction(a, b)) if b else None


def field(a, start, length, signed):
    value = a >> start & (1 << length) - 1
    return value - (1 << length) if signed and length and value >> length - 1 else value


def permuted(a, b, selectors):
    picked = [((b << 32 | a) >> 8 * (selectors >> 4 * i & 7) & 255, selectors >> 4 * i & 8) for i in range(4)]
    return sum((255 * (byte >> 7) if sign else byte) << 8 * i for i, (byte, sign) in enumerate(picked))


def extreme(choose, a, b):
    numbers = [x for x in (a, b) if x == x]
    return choose(numbers, key=lambda x: (x, math.copysign(1, x)), default=math.nan)


def clamped(x, rounding, type_):
    limits = np.iinfo(DTYPES[type_])
    return None if x != x else max(limits.min, min(limits.max, rounding(max(-1e30, min(1e30, float(x))))))


def comparison(name, type_):
    return f"{{ .reg .pred p; setp.{name}.{type_} p, %1, %2; selp.u32 %0, 1, 0, p; }}"


def integer_cases(t):
    """The PTX, the types of its result and sources, and its definition, which gives None where undefined."""
    size, signed, wide = int(t[1:]), t[0] == "s", f"{t[0]}{2 * int(t[1:])}"
    top = 1 << size - 1
    yield f"add.{t}", [t] * 3, operator.add
    yield f"sub.{t}", [t] * 3, operator.sub
    yield f"mad.lo.{t}", [t] * 4, lambda a, b, c: a * b + c
    yield f"mul.hi.{t}", [t] * 3, lambda a, b: a * b >> size
    yield f"div.{t}", [t] * 3, lambda a, b: quotient(a, b) if (a, b) != (-top, -1) else None
    yield f"rem.{t}", [t] * 3, lambda a, b: a % b if a >= 0 and b > 0 else None
    yield f"min.{t}", [t] * 3, min
    yield f"max.{t}", [t] * 3, max
    yield f"shr.{t}", [t, t, "count"], operator.rshift
    yield comparison("lt", t), ["u32", t, t], operator.lt
    yield comparison("ne", t), ["u32", t, t], operator.ne
    yield f"cvt.s64.{t}", ["s64", t], int
    yield f"cvt.rn.f64.{t}", ["f64", t], float
    yield f"cvt.rzi.{t}.f64", [t, "f64"], lambda x: clamped(x, math.trunc, t)
    if signed:
        yield f"abs.{t}", [t] * 2, abs
        yield f"neg.{t}", [t] * 2, operator.neg
    if size < 64:
        yield f"mul.wide.{t}", [wide, t, t], operator.mul
        yield f"mad.wide.{t}", [wide, t, t, wide], lambda a, b, c: a * b + c
    if size > 16:
        yield f"bfe.{t}", [t, t, "count", "count"], lambda a, start, length: field(a, start, length, signed)


def bit_cases(size):
    t, b = f"u{size}", f"b{size}"
    yield f"xor.{b}", [t] * 3, operator.xor
    yield f"not.{b}", [t] * 2, operator.invert
    yield f"shl.{b}", [t, t, "count"], operator.lshift
    yield f"popc.{b}", ["u32", t], int.bit_count
    yield f"clz.{b}", ["u32", t], lambda a: size - a.bit_length()
    yield f"bfind.{t}", ["u32", t], lambda a: a.bit_length() - 1
    yield f"bfind.shiftamt.{t}", ["u32", t], lambda a: size - a.bit_length() if a else -1
    yield f"brev.{b}", [t] * 2, lambda a: int(f"{a:0{size}b}"[::-1], 2)
    yield f"bfi.{b}", [t, t, t, "count", "count"], lambda a, b, at, n: b ^ (b ^ a << at) & (1 << n) - 1 << at


def float_cases(t):
    yield f"add.rn.{t}", [t] * 3, operator.add
    yield f"sub.rn.{t}", [t] * 3, operator.sub
    yield f"mul.rn.{t}", [t] * 3, operator.mul
    yield f"div.rn.{t}", [t] * 3, operator.truediv
    yield f"rcp.rn.{t}", [t] * 2, np.reciprocal
    yield f"sqrt.rn.{t}", [t] * 2, np.sqrt
    yield f"abs.{t}", [t] * 2, abs
    yield f"neg.{t}", [t] * 2, operator.neg
    yield f"copysign.{t}", [t] * 3, lambda a, b: np.copysign(b, a)
    yield f"min.{t}", [t] * 3, lambda a, b: extreme(min, a, b)
    yield f"max.{t}", [t] * 3, lambda a, b: extreme(max, a, b)
    yield f"cvt.rmi.{t}.{t}", [t] * 2, np.floor
    yield f"cvt.rni.s32.{t}", ["s32", t], lambda x: clamped(x, round, "s32")
    for name in ("eq", "ne", "lt", "le", "gt", "ge"):
        test = getattr(operator, name)
        yield comparison(name, t), ["u32", t, t], lambda a, b, test=test: test(a, b) and a == a and b == b
        yield comparison(f"{name}u", t), ["u32", t, t], lambda a, b, test=test: test(a, b) or a != a or b != b


def fused(a, b, c):
    usable = all(1e-100 < abs(x) < 1e100 for x in (a, b, c))
    return float(Fraction(a) * Fraction(b) + Fraction(c)) if usable else None


CASES = [
    *(case for t in INTEGERS for case in integer_cases(t)),
    *(case for size in (32, 64) for case in bit_cases(size)),
    *(case for t in ("f32", "f64") for case in float_cases(t)),
    ("fma.rn.f64", ["f64"] * 4, fused),
    ("cvt.rn.f32.f64", ["f32", "f64"], np.float32),
    ("cvt.f64.f32", ["f64", "f32"], float),
    ("cvt.s32.s8", ["s32", "u32"], lambda a: field(a, 0, 8, signed=True)),
    ("prmt.b32", ["u32"] * 4, permuted),
    ("shf.l.wrap.b32", ["u32", "u32", "u32", "count"], lambda a, b, n: (b << 32 | a) << n % 32 >> 32),
    ("shf.r.clamp.b32", ["u32", "u32", "u32", "count"], lambda a, b, n: (b << 32 | a) >> min(n, 32)),
    ("lop3.b32 %0, %1, %2, %3, 0xCA;", ["u32"] * 4, lambda a, b, c: a & b | ~a & c),
    ("mov.b64 %0, {%1, %2};", ["u64", "u32", "u32"], lambda low, high: high << 32 | low),
    ("{ .reg .b32 low; mov.b64 {low, %0}, %1; }", ["u32", "u64"], lambda a: a >> 32),
]


def cuda_source():
    """Case k reads `in[k][operand][thread]` and writes `out[k][thread]`, each item in a slot of 8 bytes."""
    lines = ['extern "C" __global__ void cases(const unsigned long long* in, unsigned long long* out) {']
    for k, (ptx, types, _) in enumerate(CASES):
        letters = [CONSTRAINTS[DTYPES[t]] for t in types]
        ptx = ptx if ";" in ptx else f"{ptx} {', '.join(f'%{i}' for i in range(len(types)))};"
        target = f'"={letters[0]}"(*({C_TYPES[letters[0]]}*)&out[{k * COUNT} + blockIdx.x])'
        sources = (
            f'"{letter}"(*({C_TYPES[letter]}*)&in[{(4 * k + i) * COUNT} + blockIdx.x])'
            for i, letter in enumerate(letters[1:])
        )
        lines.append(f'  asm("{ptx}" : {target} : {", ".join(sources)});')
    return "\n".join([*lines, "}"])


def operands(type_, random):
    dtype = np.dtype(DTYPES[type_])
    if type_ == "count":
        return random.integers(0, 71, COUNT, dtype)
    if dtype.kind == "f":
        limits = np.finfo(dtype)
        edges = [0.0, 0.5, 1.0, 2.5, 2.0**31, 2.0**63, limits.max, limits.smallest_subnormal, np.inf]
        edges = np.array([*edges, *(-x for x in edges), np.nan], dtype)
        spread = (random.normal(size=COUNT) * 10.0 ** random.integers(-3, 6, COUNT)).astype(dtype)
    else:
        limits = np.iinfo(dtype)
        edges = np.array(
            [0, 1, 2, 7, limits.min, limits.max, limits.max // 2 + 1, -1 if limits.min else 3], dtype
        )
        spread = random.integers(limits.min, limits.max, COUNT, dtype, endpoint=True)
    return np.where(random.random(COUNT) < 0.7, random.choice(edges, COUNT), spread)


def slots(array, type_):
    return array.view(DTYPES[type_]).reshape(COUNT, -1)[:, 0]


def agrees(got, expected):
    if expected is None:
        return True
    if got.dtype.kind == "f":
        return np.isnan(got) if np.isnan(expected) else got.tobytes() == got.dtype.type(expected).tobytes()
    return (int(got) - int(expected)) % 256**got.itemsize == 0


def test_each_instruction_does_what_it_is_defined_to(driver, tmp_path):
    source, random = tmp_path / "instructions.cu", np.random.default_rng(0)
    source.write_text(cuda_source())
    inputs = np.zeros((len(CASES), 4, COUNT), np.uint64)
    for (_, types, _), rows in zip(CASES, inputs, strict=True):
        for type_, row in zip(types[1:], rows, strict=False):
            slots(row, type_)[:] = operands(type_, random)
    _, outputs = driver.run(run_kernel, source, "cases", COUNT, 1, inputs, np.zeros_like(inputs[:, 0]))
    wrong = {}
    for (ptx, types, definition), rows, output in zip(CASES, inputs, outputs, strict=True):
        columns = [slots(row, type_) for type_, row in zip(types[1:], rows, strict=False)]
        columns = [column if column.dtype.kind == "f" else column.tolist() for column in columns]
        with np.errstate(all="ignore"):
            for got, *values in zip(slots(output, types[0]), *columns, strict=True):
                if not agrees(got, expected := definition(*values)):
                    wrong[ptx] = f"{values} gave {got}, not {expected}"
    assert wrong == {}
