"""`@frozen`: a frozen dataclass that is quick to define.

`dataclass(frozen=True)` writes and compiles up to six methods for each class. A timing run loads some 170
such classes, and compiling them takes a quarter of a small design's time. These share their methods.
"""

from collections.abc import Callable
from dataclasses import MISSING, Field, FrozenInstanceError, dataclass, field, fields, is_dataclass
from inspect import Parameter, Signature
from typing import Any, NoReturn, TypeVar, dataclass_transform, overload

Class = TypeVar("Class", bound=type)


@overload
def frozen(cls: Class, /) -> Class: ...
@overload
def frozen(*, eq: bool) -> Callable[[Class], Class]: ...
@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def frozen(cls: Any = None, /, *, eq: bool = True) -> Any:
    """As `dataclass(frozen=True, eq=eq)`, for fields that can all be given by position."""
    if cls is None:
        return lambda cls: _frozen(cls, eq)
    return _frozen(cls, eq)


def _frozen(cls: Any, eq: bool) -> Any:
    if any(map(is_dataclass, cls.__bases__)):
        return dataclass(cls, frozen=True, eq=eq)
    cls.__doc__ = cls.__doc__ or cls.__name__  # or `dataclass` would take long to make one up
    own = set(vars(cls))
    dataclass(cls, init=False, repr=False, eq=False)
    cls.__dataclass_params__.frozen = True  # so that a frozen dataclass may derive from it
    methods = {
        "__init__": _initializer(cls),
        "__signature__": _LazySignature(),
        "__repr__": _show,
        "__setattr__": _refuse,
        "__delattr__": _refuse,
    }
    for name, method in (methods | _comparers(cls) if eq else methods).items():
        if name not in own:
            setattr(cls, name, method)
    return cls


def _initializer(cls: Any) -> Callable[..., None]:
    members = fields(cls)
    names = [each.name for each in members]
    known = set(names)
    defaults = {each.name: each.default for each in members if each.default is not MISSING}
    factories = {each.name: each.default_factory for each in members if each.default_factory is not MISSING}
    finish = getattr(cls, "__post_init__", None)

    def initialize(self: object, /, *values: object, **named: object) -> None:
        if len(values) == len(names) and not (named or finish):
            vars(self).update(zip(names, values, strict=False))
            return
        given = dict(zip(names, values, strict=False), **named)
        is_surplus = len(given) != len(values) + len(named)
        if len(given) < len(names):
            given = defaults | {name: make() for name, make in factories.items() if name not in given} | given
        if is_surplus or given.keys() != known:
            _signature(cls).bind(*values, **named)  # raises the TypeError that says what is wrong
        vars(self).update(given)
        if finish:
            finish(self)

    return initialize


class _LazySignature:
    """What `inspect.signature` and `help` show of the class. Few classes are ever asked."""

    def __get__(self, instance: object, owner: type) -> Signature | None:
        is_ours = instance is None and vars(owner).get("__signature__") is self
        return _signature(owner) if is_ours else None


def _signature(cls: Any) -> Signature:
    return Signature([*map(_parameter, fields(cls))])


def _parameter(member: Field[Any]) -> Parameter:
    default = member.default if member.default_factory is MISSING else ...
    default = Parameter.empty if default is MISSING else default
    return Parameter(member.name, Parameter.POSITIONAL_OR_KEYWORD, default=default, annotation=member.type)


def _comparers(cls: Any) -> dict[str, Any]:
    names = [each.name for each in fields(cls) if each.compare]

    def key(self: object) -> tuple[object, ...]:
        return tuple(map(vars(self).__getitem__, names))

    def equals(self: object, other: object) -> Any:
        return key(self) == key(other) if type(other) is type(self) else NotImplemented

    return {"__eq__": equals, "__hash__": lambda self: hash(key(self))}


def _show(self: Any) -> str:
    shown = (f"{each.name}={getattr(self, each.name)!r}" for each in fields(self) if each.repr)
    return f"{type(self).__qualname__}({', '.join(shown)})"


def _refuse(self: object, name: str, value: object = None) -> NoReturn:
    raise FrozenInstanceError(f"cannot change field {name!r}")
