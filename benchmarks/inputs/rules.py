"""Subscriptions, patterns and labels. Each rule comes with plain Python that says what it should match."""

import random
import re
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

from benchmarks.inputs.texts import AREAS, STATES, TEXTS, THINGS, TOPICS

ORIGINS = ("ci", "tracker", "monitor", "helpdesk", "sensors", "scheduler", "importer", "scanner")
_HOSTS = [f"{area}-{number:02}" for area in AREAS for number in range(100)]
_KINDS = ("reading", "health", "sentiment")


class Label(NamedTuple):
    origin: str
    name: str
    version: str
    metadata: dict[str, Any]


class Rule(NamedTuple):
    predicate: object
    holds: Callable[[Label], object]


def equals(field: str, value: object) -> object:
    return {"==": [{"var": field}, value]}


def _searches(field: str, regex: str) -> object:
    return {"regex_match": [{"var": field}, regex]}


def identity_rule(chance: random.Random) -> Rule:
    """On origin, name and version."""
    origin, major = chance.choice(ORIGINS), chance.randint(1, 2)
    topic, other, third = chance.sample(TOPICS, 3)
    in_range = {"semver_match": [f"^{major}.0.0", {"var": "semver"}]}
    shapes = [
        Rule(equals("label", topic), lambda label: label.name == topic),
        Rule({"and": [equals("origin", origin), equals("label", topic)]}, lambda label: label[:2] == (origin, topic)),
        Rule(
            {"and": [_searches("origin", f"^{origin}$"), _searches("label", f"^{topic}$"), in_range]},
            lambda label: label[:2] == (origin, topic) and label.version.startswith(f"{major}."),
        ),
        Rule(_searches("label", f"^{topic}[:/]"), lambda label: label.name.startswith(f"{topic}:")),
        Rule({"in": [{"var": "label"}, [topic, other, third]]}, lambda label: label.name in (topic, other, third)),
        Rule({"in": [topic, {"var": "label"}]}, lambda label: topic in label.name),
        Rule({"or": [equals("label", topic), equals("label", other)]}, lambda label: label.name in (topic, other)),
        Rule(
            {"and": [_searches("label", rf"^({topic}|{other}):\d+$"), {"!": [equals("origin", origin)]}]},
            lambda label: label.name.startswith((f"{topic}:", f"{other}:")) and label.origin != origin,
        ),
        Rule(_searches("label", f"^room:{chance.choice(AREAS)}-{chance.choice(THINGS)}$"), lambda _: False),
    ]
    return chance.choice(shapes)


def metadata_rule(chance: random.Random) -> Rule:
    """These look at the few kinds of label that every message has, so only metadata tells them apart."""
    kind, topic = chance.choice(_KINDS), chance.choice(TOPICS)
    host, other = chance.sample(_HOSTS, 2)
    limit, low, floor = chance.randint(50, 99), chance.randint(1, 60_000), chance.uniform(-1, -0.998)
    value, millis, score = ({"var": f"metadata.{name}"} for name in ("value", "millis", "score"))
    on_host = equals("metadata.host", host)
    error_share = {">": [{"/": [{"var": "metadata.errors"}, {"var": "metadata.total"}]}, 0.01]}
    shapes: list[tuple[object, Callable[[dict[str, Any]], object]]] = [
        (on_host, lambda data: data["host"] == host),
        ({"and": [on_host, {">": [value, limit]}]}, lambda data: data["host"] == host and data["value"] > limit),
        ({"<": [score, floor]}, lambda data: data["score"] < floor),
        ({"and": [{">=": [millis, low]}, {"<": [millis, low + 20]}]}, lambda data: low <= data["millis"] < low + 20),
        ({"in": [topic, {"var": "metadata.tags"}]}, lambda data: topic in data["tags"]),
        ({"in": [{"var": "metadata.host"}, [host, other]]}, lambda data: data["host"] in (host, other)),
        (_searches("metadata.summary", rf"\b{topic}\b"), lambda data: topic in data["summary"].split()),
        ({"or": [on_host, {"<": [score, floor]}]}, lambda data: data["host"] == host or data["score"] < floor),
        ({"and": [error_share, on_host]}, lambda data: data["host"] == host and data["errors"] / data["total"] > 0.01),
    ]
    condition, holds = chance.choice(shapes)
    return Rule({"and": [equals("label", kind), condition]}, lambda label: label.name == kind and holds(label.metadata))


def measured_label(chance: random.Random) -> Label:
    metadata = {
        "host": chance.choice(_HOSTS),
        "value": chance.randint(0, 100),
        "millis": chance.randint(0, 60_000),
        "score": round(chance.uniform(-1, 1), 4),
        "errors": chance.randint(0, 20),
        "total": chance.randint(100, 2_000),
        "tags": chance.sample(TOPICS, 2),
        "summary": f"Saw {chance.choice(TOPICS)} twice",
    }
    return Label(chance.choice(ORIGINS), chance.choice(_KINDS), "1.0.0", metadata)


def serial_label(chance: random.Random) -> Label:
    """Its name ends in `:0`. Any other digits there give a new label that the same rules match."""
    version = f"{chance.randint(1, 2)}.{chance.randint(0, 9)}.0"
    return Label(chance.choice(ORIGINS), f"{chance.choice(TOPICS)}:0", version, {})


def pattern(chance: random.Random) -> str:
    area, thing, state, other = *(chance.choice(words) for words in (AREAS, THINGS, STATES)), chance.choice(STATES)
    number = chance.randint(10, 99)
    common = [
        rf"\b{area} {thing} {state}\b",
        rf"{area}\s+{thing}s?\s+({state}|{other})",
        rf"\b{area[:3].upper()}-{number}\d{{1,3}}\b",
        rf"https?://\S+/{area}/{thing}/\d+",
        rf"\b(urgent|asap|emergency)\b.*\b{area}\b",
        rf"^!{thing}\s+(\w+)",
        rf"(who|what|when) .* {area} {thing}\?",
        rf"`{area} {thing}[^`]*`",
        rf"#{area}[-_]?{thing}\b",
        rf"\berror\s*(code)?\s*:?\s*{number}\d\b",
    ]
    # Shapes with no word in them, which no index of literals can help with.
    wordless = [
        rf"\b\d{{1,3}}(\.\d{{1,3}}){{3}}:{number % 10}\d+\b",
        rf"\b[0-9a-f]{{{number // 3 + 12}}}\b",
        rf"\b[A-Z]{{2}}\d{{2}}[A-Z]{{4}}\d{{{number % 4 + 7}}}\b",
        rf"[$€£]\s?\d{{{number % 3 + 2},}}",
    ]
    return chance.choice(wordless if chance.random() < 0.02 else common)


@cache
def texts_matching(regex: str) -> list[int]:
    search = re.compile(regex, re.IGNORECASE).search
    return [at for at, text in enumerate(TEXTS) if search(f"[0] {text}")]
