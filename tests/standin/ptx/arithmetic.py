"""Instructions that touch only registers. Approximate ones are absent, since their bits are not defined."""

from tests.standin.ptx.frame import bits, c_type
from tests.standin.ptx.rules import ANY, BITS, FLOAT, INTEGER, formula, rule
from tests.standin.ptx.syntax import split_list

_LOGICAL = r"(pred|b16|b32|b64)"
_WHOLE = r"([su](?:8|16|32|64))"

formula(rf"add\.{INTEGER}", "{a} + {b}")
formula(rf"sub\.{INTEGER}", "{a} - {b}")
formula(rf"mul\.lo\.{INTEGER}", "{a} * {b}")
formula(rf"mad\.lo\.{INTEGER}", "{a} * {b} + {c}")
formula(rf"mul\.hi\.{INTEGER}", "(__int128){a} * {b} >> {N}")
formula(rf"mad\.hi\.{INTEGER}", "((__int128){a} * {b} >> {N}) + {c}")
formula(r"mul\.wide\.([su](?:16|32))", "(u64){a} * (u64){b}", result="wide")
formula(
    r"mad\.wide\.([su](?:16|32))", "(u64){a} * (u64){b} + {c}", result="wide", sources=(None, None, "wide")
)
formula(rf"div\.{INTEGER}", "{b} ? (__int128){a} / {b} : poison")
formula(rf"rem\.{INTEGER}", "{b} ? (__int128){a} % {b} : poison")
formula(rf"neg\.{INTEGER}", "-{a}")
formula(rf"abs\.{INTEGER}", "{a} < 0 ? -{a} : {a}")
formula(rf"min\.{INTEGER}", "{a} < {b} ? {a} : {b}")
formula(rf"max\.{INTEGER}", "{a} > {b} ? {a} : {b}")

formula(rf"and\.{_LOGICAL}", "{a} & {b}")
formula(rf"or\.{_LOGICAL}", "{a} | {b}")
formula(rf"xor\.{_LOGICAL}", "{a} ^ {b}")
formula(rf"not\.{BITS}", "~{a}")
formula(r"not\.(pred)", "!{a}")
formula(rf"cnot\.{BITS}", "!{a}")
formula(r"lop3\.(b32)", "truth_table({a}, {b}, {c}, {d})")
formula(rf"shl\.{BITS}", "{b} < {N} ? (u64){a} << {b} : 0", sources=(None, "u32"))
formula(r"shr\.([bu](?:16|32|64))", "{b} < {N} ? {a} >> {b} : 0", sources=(None, "u32"))
formula(r"shr\.(s(?:16|32|64))", "{a} >> ({b} < {N} ? {b} : {N} - 1)", sources=(None, "u32"))
formula(r"shf\.l\.wrap\.(b32)", "joined({a}, {b}) << ({c} & 31) >> 32")
formula(r"shf\.r\.wrap\.(b32)", "joined({a}, {b}) >> ({c} & 31)")
formula(r"shf\.l\.clamp\.(b32)", "joined({a}, {b}) << ({c} < 32 ? {c} : 32) >> 32")
formula(r"shf\.r\.clamp\.(b32)", "joined({a}, {b}) >> ({c} < 32 ? {c} : 32)")
formula(rf"bfe\.{INTEGER}", "extract_field<{T}>({a}, {b}, {c})", sources=(None, "u8", "u8"))
formula(rf"bfi\.{BITS}", "insert_field({a}, {b}, {c}, {d})", sources=(None, None, "u8", "u8"))
formula(r"prmt\.(b32)", "permute({a}, {b}, {c})")
formula(rf"popc\.{BITS}", "__builtin_popcountl({a})", result="u32")
formula(rf"clz\.{BITS}", "{N} - 1 - highest_bit({a})", result="u32")
formula(rf"brev\.{BITS}", "reversed({a}) >> (64 - {N})")
formula(r"bfind\.(u32|u64)", "highest_bit({a})", result="u32")
formula(r"bfind\.shiftamt\.(u32|u64)", "{a} ? {N} - 1 - highest_bit({a}) : -1", result="u32")

formula(rf"add(?:\.rn)?\.{FLOAT}", "canonical({a} + {b})")
formula(rf"sub(?:\.rn)?\.{FLOAT}", "canonical({a} - {b})")
formula(rf"mul(?:\.rn)?\.{FLOAT}", "canonical({a} * {b})")
formula(rf"div\.rn\.{FLOAT}", "canonical({a} / {b})")
formula(rf"rcp\.rn\.{FLOAT}", "canonical(1 / {a})")
formula(rf"sqrt\.rn\.{FLOAT}", "canonical(square_root({a}))")
formula(rf"fma\.rn\.{FLOAT}", "canonical(fused({a}, {b}, {c}))")
formula(rf"neg\.{FLOAT}", "-{a}")
formula(rf"abs\.{FLOAT}", "__builtin_signbit({a}) ? -{a} : {a}")
formula(rf"copysign\.{FLOAT}", "!__builtin_signbit({a}) == !__builtin_signbit({b}) ? {b} : -{b}")
formula(rf"min\.{FLOAT}", "minimum({a}, {b})")
formula(rf"max\.{FLOAT}", "-minimum(-{a}, -{b})")
formula(rf"min\.NaN\.{FLOAT}", "{a} != {a} || {b} != {b} ? canonical({a} + {b}) : minimum({a}, {b})")
formula(rf"max\.NaN\.{FLOAT}", "{a} != {a} || {b} != {b} ? canonical({a} + {b}) : -minimum(-{a}, -{b})")
formula(rf"testp\.finite\.{FLOAT}", "__builtin_isfinite({a})", result="pred")
formula(rf"testp\.infinite\.{FLOAT}", "__builtin_isinf({a})", result="pred")
formula(rf"testp\.notanumber\.{FLOAT}", "{a} != {a}", result="pred")

formula(rf"selp\.{ANY}", "{c} ? {a} : {b}", sources=(None, None, "pred"))
formula(r"mov\.(pred|[su](?:16|32|64)|f32|f64)", "{a}")
# Every state space shares one range of addresses.
formula(r"cvta(?:\.to)?\.(?:global|shared|local|const|param)\.(u64)", "{a}")

# The `u` forms of a comparison of floats are true when either side is a NaN.
_COMPARISONS = {
    **{name: f"{{a}} {sign} {{b}}" for name, sign in [("eq", "=="), ("lt", "<"), ("le", "<="), ("gt", ">")]},
    **{name: f"{{a}} {sign} {{b}}" for name, sign in [("ge", ">="), ("lo", "<"), ("ls", "<="), ("hi", ">")]},
    **{
        name: f"!({{a}} {sign} {{b}})"
        for name, sign in [("ltu", ">="), ("leu", ">"), ("gtu", "<="), ("geu", "<")]
    },
    "hs": "{a} >= {b}",
    "ne": "{a} < {b} || {a} > {b}",
    "neu": "{a} != {b}",
    "equ": "!({a} < {b} || {a} > {b})",
    "num": "{a} == {a} && {b} == {b}",
    "nan": "{a} != {a} || {b} != {b}",
}
_ROUNDINGS = {"rni": "rint", "rzi": "trunc", "rmi": "floor", "rpi": "ceil"}


@rule(rf"setp\.({'|'.join(_COMPARISONS)})(?:\.(and|or|xor))?\.{ANY}")
def _compare(frame, instruction, comparison, combination, type_):
    targets, a, b, *other = instruction.operands
    first, _, second = targets.partition("|")
    test = _COMPARISONS[comparison].format(a=frame.read(a, type_), b=frame.read(b, type_))
    if not (second or other):
        return frame.write(first, "pred", test)
    sign = {"and": "&", "or": "|", "xor": "^", None: "&"}[combination]
    values = f"bool test = {test}, other = {frame.read(other[0], 'pred') if other else 'true'};"
    results = (
        frame.write(first, "pred", f"test {sign} other"),
        frame.write(second or "_", "pred", f"!test {sign} other"),
    )
    return values + "".join(results)


@rule(rf"mov\.{BITS}")
def _move(frame, instruction, type_):
    """Either side may be a vector, whose first item is the lowest part."""
    targets, sources = map(split_list, instruction.operands)
    source_width, target_width = bits(type_) // len(sources), bits(type_) // len(targets)
    parts = (f"(u64){frame.read(s, f'b{source_width}')} << {i * source_width}" for i, s in enumerate(sources))
    writes = (
        frame.write(t, f"b{target_width}", f"whole >> {i * target_width}") for i, t in enumerate(targets)
    )
    return f"u64 whole = {' | '.join(parts)};{''.join(writes)}"


@rule(rf"cvt\.{_WHOLE}\.{_WHOLE}")
@rule(rf"cvt\.rn\.{FLOAT}\.{_WHOLE}")
@rule(r"cvt\.rn\.(f32)\.(f64)")
@rule(r"cvt\.(f64)\.(f32)")
def _convert(frame, instruction, to, from_):
    target, source = instruction.operands
    return frame.write(target, to, frame.read(source, from_))


@rule(rf"cvt\.({'|'.join(_ROUNDINGS)})\.([su](?:16|32|64)|f32|f64)\.{FLOAT}")
def _round(frame, instruction, rounding, to, from_):
    target, source = instruction.operands
    rounded = f"__builtin_{_ROUNDINGS[rounding]}({frame.read(source, from_)})"
    return frame.write(target, to, rounded if to.startswith("f") else f"saturated<{c_type(to)}>({rounded})")
