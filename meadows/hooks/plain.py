"""A body of no known format: its text if it has one, or else its first fields."""

from collections.abc import Iterator
from itertools import islice

from meadows.hooks.markdown import bold, escaped, line
from meadows.hooks.summary import Summary, joined
from meadows.hooks.values import Value

TITLE_FIELDS = ("title", "subject")
TEXT_FIELDS = ("content", "message", "summary", "description", "body")
_FIELDS_SHOWN = 12
_LEVELS_SHOWN = 3


def summarise(body: Value) -> Summary:
    title, text = (next((key for key in keys if body[key].text.strip()), "") for keys in (TITLE_FIELDS, TEXT_FIELDS))
    others = (each for each in _leaves("", body, _LEVELS_SHOWN) if each[0] not in ("", title, text))
    rows = [f"- {line(path, 80)}: {line(value)}" for path, value in islice(others, _FIELDS_SHOWN + 1)]
    if len(rows) > _FIELDS_SHOWN:
        rows[-1] = "- and more"
    heading = bold(line(body[title].text)) if title else ""
    content = joined([heading, escaped((body[text] if text else body).text.strip()), *rows])
    return Summary("plain", content or "A post with no text.")


def _leaves(path: str, value: Value, levels: int) -> Iterator[tuple[str, str]]:
    if value.text:
        yield path, value.text
    elif levels:
        numbered = ((str(at), each) for at, each in enumerate(value.items(_FIELDS_SHOWN + 1)))
        for key, child in (*value.fields(), *numbered):
            yield from _leaves(f"{path}.{key}" if path else key, child, levels - 1)
