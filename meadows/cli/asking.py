"""`meadows search` and `meadows answers`: asking a running hub about its history."""

import sys
from typing import Annotated, Any

import msgspec
import typer

from meadows.cli import queries
from meadows.cli.options import AsCsv, AsJson, Url
from meadows.cli.tables import print_table
from meadows.protocol.program import PROGRAM

_ABOUT_AN_ANSWER = ("timestamp", "id", "user_id")


def search(
    words: queries.Words = None,
    predicate: queries.Rule = None,
    limit: queries.Limit = None,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
    url: Url = None,
) -> None:
    """Print the messages that a query finds, newest first.

    In the hub's folder it needs no token, and finds what is open to all. Otherwise, set MEADOWS_JWT_TOKEN.

    Example: meadows search postgres label:sev1 -label:resolved after:7d
    """
    import asyncio

    from meadows.cli.hub_requests import visit

    query, rule = queries.query_in(words), queries.predicate_in(predicate)

    async def ask() -> None:
        async with visit(url) as client:
            hits = client.search(query, rule, limit=limit)
            hit = await anext(hits, None)  # A refusal comes before any heading.
            show = queries.printer(as_json=as_json, as_csv=as_csv)
            while hit:
                show(hit)
                hit = await anext(hits, None)

    asyncio.run(ask())


def answers(
    form_id: Annotated[str, typer.Argument(metavar="ID", help="The id of the form's message.")],
    bot: Annotated[
        str | None, typer.Option(metavar="NAME", help="Read as this bot, which needs the hub's key.")
    ] = None,
    as_csv: AsCsv = False,
    url: Url = None,
) -> None:
    """Print the answers to a form, oldest first, with a column for each field.

    Only the form's sender sees them all: put its token in MEADOWS_JWT_TOKEN, or in the hub's folder give --bot.

    Example: meadows answers 1799053200000-5f0c2a91be37 --bot poll --csv > votes.csv
    """
    import asyncio

    from meadows.cli.hub_requests import visit
    from meadows.protocol import Message, Refusal
    from meadows.protocol.refusal import shown
    from meadows.protocol.text import printable

    async def read() -> list[Message]:
        async with visit(url, as_bot=bot) as client:
            pages = [await client.fetch("fetch_answers", message_id=form_id)]
            form = msgspec.convert((await client.fetch_messages([form_id], pages[0]["group_id"]))[0], Message)
            if not (form.form_handling or form.removed):
                raise Refusal("not_a_form", f"{shown(form_id)} is not a form. `{PROGRAM} search WORD` prints ids.")
            if form.user_id != client.id:
                note = f"These are only the answers that {client.id} may see. The form is {form.user_id}'s; see --help."
                print(printable(note), file=sys.stderr)
            while pages[-1]["has_more"]:
                pages.append(await client.fetch("fetch_answers", message_id=form_id, after=pages[-1]["next"]))
        return msgspec.convert([record for page in pages for record in page["messages"]], list[Message])

    given = [(each, each.form_handling["response"]) for each in asyncio.run(read()) if "response" in each.form_handling]
    fields = list(dict.fromkeys(name for _, response in given for name in response))
    rows = [
        [each.timestamp, each.id, each.user_id, *(_cell(response.get(name)) for name in fields)]
        for each, response in given
    ]
    print_table([*_ABOUT_AN_ANSWER, *fields], rows, as_csv=as_csv)


def _cell(value: Any) -> str:
    return "" if value is None else value if isinstance(value, str) else msgspec.json.encode(value).decode()
