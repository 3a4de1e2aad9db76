"""PTX text to records. It reads what NVRTC writes, not all that PTX allows."""

import math
import re
from dataclasses import dataclass

# Comments, and the directives that have no semicolon and no bearing on what is computed.
_IGNORED = re.compile(
    r"//[^\n]*|^\s*\.(?:version|target|address_size|loc|file)\s[^\n]*|\.section\s[^{]*\{[^}]*\}", re.MULTILINE
)
_FUNCTION = re.compile(
    r"\s*(?:\.(?:visible|weak|extern)\s+)?\.(entry|func)\s*(?:\(([^)]*)\))?\s*([\w$]+)\s*(?:\(([^)]*)\))?([^{;]*)"
)
_STATEMENT = re.compile(r"\s*(?:([{}])|([\w$]+):|([^;]+);)")
_VARIABLE = re.compile(
    r"(?:\.(visible|weak|extern) )?\.(param|local|shared|const|global)(?: \.align (\d+))? \.[bsuf](\d+)"
    r"(?: \.ptr(?: \.\w+)?(?: \.align \d+)?)? ([\w$]+)(\[\d*\])?(?: = \{?([^}]*)\}?)?"
)
_INSTRUCTION = re.compile(r"(?:@(\S+) )?([a-z][\w.:]*) ?(.*)")
_OPERAND = re.compile(r"\{[^}]*\}|\([^)]*\)|\[[^\]]*\]|[^,\s]+")


class UnsupportedError(Exception):
    """PTX that the stand-in cannot run exactly."""


@dataclass(frozen=True, eq=False)
class Variable:
    name: str
    space: str
    size: int | None  # None for `extern __shared__`
    alignment: int
    initial: bytes


@dataclass(frozen=True)
class Registers:
    names: list[str]  # `%r<7>` stands for %r0 to %r6


@dataclass(frozen=True)
class Label:
    name: str


@dataclass(frozen=True)
class BranchTargets:
    """The table of a `brx.idx`, named by the label before it."""

    labels: list[str]


@dataclass(frozen=True)
class Instruction:
    text: str
    guard: str | None
    opcode: str
    operands: list[str]


@dataclass(frozen=True)
class Function:
    name: str
    is_kernel: bool
    results: list[Variable]
    parameters: list[Variable]
    max_threads: int
    body: list  # of the records above, and of "{" and "}"


def parse_module(text):
    """The functions that have a body, and the variables outside them, each by name."""
    text, position, functions, variables = _IGNORED.sub("", text).rstrip("\0\n\t "), 0, {}, {}
    while position < len(text):
        if header := _FUNCTION.match(text, position):
            position = header.end() + 1
            if text[header.end()] == "{":
                body, position = _parse_body(text, position)
                functions[header[3]] = _function(header, body)
        else:
            end = text.index(";", position)
            variable = _parse_variable(text[position:end])
            variables[variable.name], position = variable, end + 1
    return functions, variables


def split_list(text):
    """The items of `{a, b}` or `(a, b)`, or the one item of `a`."""
    return text.strip("{}()").replace(",", " ").split()


def number(text):
    """The bits of a literal, or None for anything else. A float is written as its bits."""
    if re.fullmatch(r"0[fF][0-9a-fA-F]{8}|0[dD][0-9a-fA-F]{16}", text):
        return int(text[2:], 16)
    return int(text.removesuffix("U"), 0) if re.fullmatch(r"-?(0x[0-9a-fA-F]+|\d+)U?", text) else None


def _function(header, body):
    kind, results, name, parameters, directives = header.groups()
    bounds = re.search(r"\.maxntid\s+([\d, ]+)", directives)
    if unknown := set(re.findall(r"\.\w+", directives)) - {
        ".maxntid",
        ".minnctapersm",
        ".maxnreg",
        ".noreturn",
    }:
        raise UnsupportedError(f"the directive {min(unknown)} of {name}")
    results, parameters = (
        [_parse_variable(item) for item in (items or "").split(",") if item.strip()]
        for items in (results, parameters)
    )
    max_threads = math.prod(map(int, split_list(bounds[1]))) if bounds else 0
    return Function(name, kind == "entry", results, parameters, max_threads, body)


def _parse_body(text, position):
    body, depth = [], 1
    while True:
        statement = _STATEMENT.match(text, position)
        brace, label, rest = statement.groups()
        position = statement.end()
        depth += {"{": 1, "}": -1}.get(brace, 0)
        if depth == 0:
            return body, position
        if brace or label:
            body.append(brace or Label(label))
        elif not rest.startswith(".pragma"):
            body.append(_parse_statement(" ".join(rest.split())))


def _parse_statement(text):
    if text.startswith(".reg"):
        return Registers(split_list(re.sub(r"^\.reg ?\.\w+ ", "", text)))
    if text.startswith(".branchtargets"):
        return BranchTargets(split_list(text)[1:])
    if instruction := _INSTRUCTION.fullmatch(text):
        return Instruction(text, instruction[1], instruction[2], _OPERAND.findall(instruction[3]))
    return _parse_variable(text)


def _parse_variable(text):
    text = " ".join(text.split())
    match = _VARIABLE.fullmatch(text)
    values = [number(item) for item in split_list(match[7] or "")] if match else [None]
    if None in values:
        raise UnsupportedError(f"the declaration `{text}`")
    _, space, alignment, bits, name, count, _ = match.groups()
    width = int(bits) // 8
    size = None if count == "[]" else width * int(count[1:-1] if count else 1)
    initial = b"".join((value % 256**width).to_bytes(width, "little") for value in values)
    return Variable(name, space, size, int(alignment or width), initial)
