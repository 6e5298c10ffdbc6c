"""What `meadows search` and `meadows log search` share: their arguments, and how they print a hit."""

from collections.abc import Callable
from typing import Annotated, Any

import msgspec
import typer
from typer.core import TyperCommand

from meadows.cli.tables import csv_writer
from meadows.protocol import Message, Refusal
from meadows.protocol.refusal import shown
from meadows.protocol.text import printable

Words = Annotated[list[str] | None, typer.Argument(metavar="QUERY", help="Words and filters, as in docs/search.md.")]
Rule = Annotated[str | None, typer.Option("--predicate", help="JSON Logic that one of its labels must satisfy.")]
Limit = Annotated[int | None, typer.Option(min=1, help="Only the newest so many; also -n.  [default: all]")]


class SearchCommand(TyperCommand):
    """Its arguments may begin with a dash, as in -label:resolved."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        # If -n were declared as an option, it would also swallow -nginx and -in:ops.
        ctx.ignore_unknown_options = True
        end = args.index("--") if "--" in args else len(args)
        return super().parse_args(ctx, ["--limit" if each == "-n" else each for each in args[:end]] + args[end:])


def query_in(words: list[str] | None) -> str:
    if option := next((word for word in words or () if word.startswith("--")), None):
        raise Refusal("invalid_option", f"There is no option {shown(option)}. See --help.")
    query = " ".join(words or ())
    if query.encode(errors="ignore").decode() != query:
        raise Refusal("invalid_text", "The query is not UTF-8 text. Convert it first.")
    return query


def predicate_in(text: str | None) -> dict[str, Any] | None:
    try:
        return None if text is None else msgspec.json.decode(text, type=dict[str, Any])
    except (ValueError, RecursionError) as problem:
        raise Refusal(
            "invalid_predicate",
            f"--predicate is not a JSON object ({problem}). Put the rule in single quotes, as in "
            """'{"<": [{"var": "metadata.score"}, 0]}'.""",
        ) from None


def printer(*, as_json: bool, as_csv: bool) -> Callable[[Message], object]:
    """The heading of a CSV is printed at once, so that a result with no hits has one too."""
    from meadows.audit.describing import json_line
    from meadows.audit.output import Output

    if as_json and as_csv:
        raise Refusal("invalid_option", "Choose one of --json and --csv.")
    if as_csv:
        write = csv_writer(("timestamp", "group_id", "id", "user_id", "author", "content", "labels"))
        return lambda hit: write(
            (hit.timestamp, hit.group_id, hit.id, hit.user_id, hit.author, hit.content, " ".join(map(str, hit.labels)))
        )
    output, describe = Output(as_json=as_json), json_line if as_json else _as_text
    return lambda hit: output.write([describe(hit)])


def _as_text(hit: Message) -> str:
    """The labels come before the text, which could imitate them."""
    labels = "".join(f" [{label}]" for label in hit.labels)
    return printable(f"{hit.timestamp[:19]} {hit.group_id}#{hit.seq} {hit.id}{labels} {hit.user_id}: {hit.content}")
