"""The operators that read a rule's data."""

import re
from collections.abc import Callable
from typing import Any

from meadows.jsonlogic.values import to_number, to_text

_IS_INDEX = re.compile("0|[1-9][0-9]{0,9}").fullmatch


def field_reader(path: str, default: Any = None) -> Callable[[Any], Any]:
    """Reads what `var` gives for a path."""
    keys = path.split(".")

    def read(value: Any) -> Any:
        for key in keys:
            if type(value) is dict:
                if key not in value:
                    return default
                value = value[key]
            elif not isinstance(value, (str, list, tuple)):
                return default
            elif key == "length":
                value = len(value)
            elif _IS_INDEX(key) and int(key) < len(value):
                value = value[int(key)]
            else:
                return default
        return value

    return read


def _var(data: Any, path: Any = None, default: Any = None, *_: Any) -> Any:
    return data if path in (None, "") else field_reader(to_text(path), default)(data)


def _missing(data: Any, *paths: Any) -> list[Any]:
    wanted = paths[0] if paths and isinstance(paths[0], (list, tuple)) else paths
    return [path for path in wanted if _var(data, path) in (None, "")]


def _missing_some(data: Any, needed: Any = None, paths: Any = None, *_: Any) -> list[Any]:
    paths = paths if isinstance(paths, (list, tuple)) else [paths]
    missing = _missing(data, paths)
    return [] if len(paths) - len(missing) >= to_number(needed) else missing


READERS: dict[str, Callable[..., Any]] = {"var": _var, "missing": _missing, "missing_some": _missing_some}
