"""The names of one kernel, and the C++ by which an instruction reads and writes its operands.

A register is a slot of the thread's array `r`. A write extends the value to 64 bits and a read cuts it to the
instruction's type, which is also how PTX treats a register that is wider than the type.
"""

import re
from itertools import count

from tests.standin.ptx.syntax import UnsupportedError, number

VARIABLE_SHIFT = 20  # as in abi.hpp

_SPECIAL = {
    **{
        f"%{name}.{axis}": f"t->{name}[{index}]"
        for name in ("tid", "ntid", "ctaid", "nctaid")
        for index, axis in enumerate("xyz")
    },
    "%laneid": "t->laneid",
    "%lanemask_eq": "(1u << t->laneid)",
    "%lanemask_lt": "((1u << t->laneid) - 1)",
    "%lanemask_le": "((2u << t->laneid) - 1)",
    "%lanemask_gt": "~((2u << t->laneid) - 1)",
    "%lanemask_ge": "~((1u << t->laneid) - 1)",
    "WARP_SZ": "32",
}


def bits(type_):
    return int(type_[1:])


def c_type(type_):
    """prelude.hpp names its types as PTX does."""
    return "bool" if type_ == "pred" else type_.replace("b", "u")


class Frame:
    def __init__(self, functions, module_variables):
        self.functions = functions
        self.scopes = [dict(module_variables)]  # name -> Variable, or the number of a register declaration
        self.slots = {}
        self.variables = []
        self.called = []  # functions whose code must follow the kernel's
        self.function = None  # the one being translated
        self.passed_labels = set()
        self.branch_tables = {}
        self._numbers = count()

    def declare_registers(self, names):
        for name in names:
            prefix, _, length = name.rstrip(">").partition("<")
            declared = [f"{prefix}{index}" for index in range(int(length))] if length else [name]
            self.scopes[-1].update(dict.fromkeys(declared, next(self._numbers)))

    def declare_variable(self, variable):
        self.scopes[-1][variable.name] = variable

    def find(self, name):
        for scope in reversed(self.scopes):
            if name in scope:
                return scope[name]
        raise UnsupportedError(f"the operand {name}")

    def slot(self, key):
        return f"r[{self.slots.setdefault(key, len(self.slots))}]"

    def address_of(self, variable):
        if variable not in self.variables:
            self.variables.append(variable)
        return f"{self.variables.index(variable) + 1 << VARIABLE_SHIFT:#x}ul"

    def label(self, name, function=None):
        return re.sub(r"\W", "_", f"L{(function or self.function).name}_{name}")

    def new_label(self):
        return f"resume{next(self._numbers)}"

    def raw(self, operand):
        """The operand's bits, as a u64."""
        if (literal := number(operand)) is not None:
            return f"{literal % 2**64:#x}ul"
        if operand in _SPECIAL:
            return f"(u64){_SPECIAL[operand]}"
        found = self.find(operand)
        return self.slot((found, operand)) if isinstance(found, int) else self.address_of(found)

    def read(self, operand, type_):
        if operand.startswith("!"):
            return f"!{self.read(operand[1:], type_)}"
        if type_.startswith("f"):
            return f"{type_.upper()}({self.raw(operand)})"
        return f"({c_type(type_)}){self.raw(operand)}"

    def write(self, operand, type_, value):
        if operand == "_":
            return ""
        convert = f"BITS_{type_.upper()}" if type_.startswith("f") else f"({c_type(type_)})"
        return f"{self.raw(operand)} = {convert}({value});"

    def address(self, operand, space):
        """The value of `[base+offset]`. An address in shared memory has 32 bits, and wraps as such."""
        base, _, offset = operand.strip("[]").replace(" ", "").partition("+")
        total = f"({self.raw(base)} + {self.raw(offset)})" if offset else self.raw(base)
        return f"(u32){total}" if space == "shared" else total
