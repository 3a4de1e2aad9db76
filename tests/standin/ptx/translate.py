"""A module's PTX as C++ for the host: a function for each kernel, and the table that abi.hpp describes.

To teach it an instruction, add a `formula` or a `rule` to arithmetic.py, memory.py or control.py, and a case
to tests/standin/test_instructions.py, which a real GPU then checks too.
"""

from tests.standin.ptx import arithmetic, control, memory  # noqa: F401 (they register their rules)
from tests.standin.ptx.frame import VARIABLE_SHIFT, Frame
from tests.standin.ptx.rules import find_rule
from tests.standin.ptx.syntax import (
    BranchTargets,
    Instruction,
    Label,
    Registers,
    UnsupportedError,
    Variable,
    parse_module,
)

_SPACES = {"const": "constant", "global": "constant", "shared": "shared", "local": "local", "param": "local"}


def translate_module(ptx, register_counts):
    functions, variables = parse_module(ptx)
    lines, table = ['#include "ptx/prelude.hpp"'], []
    for index, kernel in enumerate(function for function in functions.values() if function.is_kernel):
        frame = Frame(functions, variables)
        frame.variables += kernel.parameters
        lines += [f"static void run{index}(Thread* t) {{", *_kernel_body(frame, kernel), "}"]
        described = "".join(_describe(variable, kernel) for variable in frame.variables)
        lines.append(f"static const Variable variables{index}[] = {{{described} {{}}}};")
        counts = (
            len(frame.slots),
            register_counts.get(kernel.name, 0),
            kernel.max_threads,
            len(frame.variables),
        )
        table.append(f'{{"{kernel.name}", run{index}, {", ".join(map(str, counts))}, variables{index}}},')
    exported = 'extern "C" __attribute__((visibility("default"))) const KernelCode kernels[] = {'
    return "\n".join([*lines, exported, *table, "{}};", ""])


def _kernel_body(frame, kernel):
    lines = _function_body(frame, kernel)
    for function in frame.called:  # the list grows as their own calls are met
        lines += _function_body(frame, function)
    not_in_a_call = "".join(f"{frame.slot(function.name)} = 0;" for function in frame.called)
    return [
        "u64* const r = t->r;",
        "goto *(t->resume ? t->resume : &&start);",
        f"start: {not_in_a_call}",
        *lines,
    ]


def _function_body(frame, function):
    frame.function, frame.passed_labels = function, set()
    frame.scopes[1:] = [{variable.name: variable for variable in function.results + function.parameters}]
    lines, last_label = [f"{frame.label('')}:;"], None
    for statement in [*function.body, Instruction("ret", None, "ret", [])]:
        match statement:
            case "{":
                frame.scopes.append({})
            case "}":
                frame.scopes.pop()
            case Registers(names):
                frame.declare_registers(names)
            case Variable():
                frame.declare_variable(statement)
            case Label(last_label):
                frame.passed_labels.add(last_label)
                lines.append(f"{frame.label(last_label)}:;")
            case BranchTargets(labels):
                frame.branch_tables[last_label] = labels
            case Instruction():
                lines.append(_instruction(frame, statement))
    return lines


def _instruction(frame, instruction):
    function, groups = find_rule(instruction.opcode)
    guard = f"if ({frame.read(instruction.guard, 'pred')}) " if instruction.guard else ""
    return f"{guard}{{ {function(frame, instruction, *groups)} }}  // {instruction.text}"


def _describe(variable, kernel):
    """The parameters of a call are the thread's own memory, like its local arrays."""
    space = "parameter" if variable in kernel.parameters else _SPACES[variable.space]
    size, initial = variable.size or 0, "nullptr"
    if size > 1 << VARIABLE_SHIFT:
        raise UnsupportedError(f"the variable {variable.name}, of {size} bytes")
    if variable.size is None:
        space = "dynamic_shared"
    if space == "constant":
        initial = '"' + "".join(f"\\x{byte:02x}" for byte in variable.initial.ljust(size, b"\0")) + '"'
    return f'{{"{variable.name}", Space::{space}, {size}, {variable.alignment}, {initial}}},'
