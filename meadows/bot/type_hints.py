"""Looking inside type annotations."""

import types
import typing
from collections.abc import Iterator
from enum import Enum
from typing import Annotated, Any, Literal, Union


def alternatives(hint: Any) -> list[Any]:
    """The types that a value may have, without their constraints and without None."""
    hint = getattr(hint, "__value__", hint)  # A `type` statement wraps its value.
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if origin is Annotated:
        return alternatives(arguments[0])
    if origin in (Union, types.UnionType):
        return [kind for each in arguments for kind in alternatives(each)]
    return [] if hint is type(None) else [hint]


def parts(hint: Any) -> Iterator[Any]:
    """The annotation and everything in it, however deep: types, constraints, and the choices of a Literal or Enum."""
    yield (hint := getattr(hint, "__value__", hint))
    for each in hint if isinstance(hint, type) and issubclass(hint, Enum) else typing.get_args(hint):
        yield from parts(each)


def choices(hint: Any) -> list[Any] | None:
    """Those of a Literal or an Enum."""
    if typing.get_origin(hint) is Literal:
        return [each for each in typing.get_args(hint) if each is not None]
    return list(hint) if isinstance(hint, type) and issubclass(hint, Enum) else None
