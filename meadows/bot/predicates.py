"""JSON Logic for the usual questions about a label."""

import re
from typing import Any


def predicate(
    where: dict[str, Any] | None = None,
    *,
    label: str | None = None,
    origin: str | None = None,
    version: str | None = None,
) -> dict[str, Any]:
    """All that is given must hold. `*` in a label or origin stands for any text; `version` is a range."""
    conditions = [_named(field, name) for field, name in (("origin", origin), ("label", label)) if name]
    if version:
        conditions.append({"semver_match": [version, {"var": "semver"}]})
    if where:
        conditions.append(where)
    return {"and": conditions} if conditions else {}


def _named(field: str, name: str) -> dict[str, Any]:
    if "*" not in name:
        return {"==": [{"var": field}, name]}
    return {"regex_match": [{"var": field}, f"^{'.*'.join(map(re.escape, name.split('*')))}$"]}
