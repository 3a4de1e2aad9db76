"""Loads, stores and atomics. Each goes through the driver, which checks it."""

from tests.standin.ptx.frame import c_type
from tests.standin.ptx.rules import ANY, rule
from tests.standin.ptx.syntax import split_list

_ORDER = r"(\.volatile|\.(?:relaxed|acquire|release)\.(?:cta|gpu|sys))?"
_SPACE = r"(?:\.(global|shared|local|const|param))?"
_CACHE_HINT = r"(?:\.(?:ca|cg|cs|lu|cv|wb|wt))?"
_EVICTION_HINTS = r"(?:\.L[12]::\w+)*"
_VECTOR = r"(?:\.v[248])?"
_ATOMIC_ORDER = r"(?:\.(?:relaxed|acquire|release|acq_rel))?(?:\.(?:cta|gpu|sys))?"

# The new value of the cell, from its old one and the operands.
_ATOMICS = {
    "add": "old + {b}",
    "and": "old & {b}",
    "or": "old | {b}",
    "xor": "old ^ {b}",
    "min": "old < {b} ? old : {b}",
    "max": "old > {b} ? old : {b}",
    "inc": "old >= {b} ? 0 : old + 1",
    "dec": "old == 0 || old > {b} ? {b} : old - 1",
    "exch": "{b}",
    "cas": "old == {b} ? {c} : old",
}


def _stored(type_):
    """A float moves as its bits."""
    return type_.replace("f", "b")


@rule(rf"ldu?{_ORDER}{_SPACE}{_CACHE_HINT}(\.nc)?{_EVICTION_HINTS}{_VECTOR}\.{ANY}")
def _load(frame, instruction, order, space, read_only, type_):
    targets, address = instruction.operands
    targets, type_ = split_list(targets), _stored(type_)
    access = "atomic" if order else "read_only" if read_only else "plain"
    return (
        f"{c_type(type_)} v[{len(targets)}];"
        f't->load({frame.address(address, space)}, v, sizeof v, Access::{access}, "{instruction.text}");'
        + "".join(frame.write(target, type_, f"v[{index}]") for index, target in enumerate(targets))
    )


@rule(rf"st{_ORDER}{_SPACE}{_CACHE_HINT}{_EVICTION_HINTS}{_VECTOR}\.{ANY}")
def _store(frame, instruction, order, space, type_):
    address, sources = instruction.operands
    values = ", ".join(frame.read(source, _stored(type_)) for source in split_list(sources))
    access = "atomic" if order else "plain"
    return (
        f"{c_type(_stored(type_))} v[] = {{{values}}};"
        f't->store({frame.address(address, space)}, v, sizeof v, Access::{access}, "{instruction.text}");'
    )


@rule(rf"(atom|red){_ATOMIC_ORDER}{_SPACE}{_ATOMIC_ORDER}\.({'|'.join(_ATOMICS)})\.{ANY}")
def _atomic(frame, instruction, kind, space, operation, type_):
    target, address, *sources = instruction.operands if kind == "atom" else ["_", *instruction.operands]
    operands = {name: frame.read(source, type_) for name, source in zip("bc", sources, strict=False)}
    rest = f'sizeof old, Access::atomic, "{instruction.text}"'
    return (
        f"u64 address = {frame.address(address, space)}; {c_type(type_)} old; t->load(address, &old, {rest});"
        f"{c_type(type_)} fresh = {_ATOMICS[operation].format(**operands)};"
        f"t->store(address, &fresh, {rest}); {frame.write(target, type_, 'old')}"
    )


@rule(r"prefetch(?:\.global)?\.L[12](?:::\w+)?")
@rule(r"membar\.(?:cta|gl|sys)|fence(?:\.sc|\.acq_rel)?\.(?:cta|gpu|sys)")
def _nothing(frame, instruction):
    """The race check gives a fence no credit, so data passed between blocks by one counts as a race."""
    return ""
