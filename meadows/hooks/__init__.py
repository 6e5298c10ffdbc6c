"""From what another program posts to a message that people can read. Nothing here knows of the hub."""

from collections.abc import Mapping

from meadows.hooks import alerts, github, plain, slack
from meadows.hooks.bodies import parse_body
from meadows.hooks.summary import Summary
from meadows.hooks.values import Value

__all__ = ["Summary", "parse_body", "summarise"]


def summarise(body: object, headers: Mapping[str, str]) -> Summary:
    """`headers` must ignore case, as aiohttp's do."""
    value = Value(body)
    if event := headers.get("X-GitHub-Event"):
        return github.summarise(event, value)
    return alerts.summarise(value) or slack.summarise(value) or plain.summarise(value)
