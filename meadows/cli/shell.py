"""`meadows send`, `call`, `invite`, `people` and `revoke`: the hub from a shell script."""

from typing import Annotated

import typer

from meadows.cli.options import AsCsv, Expiry, Group, Url
from meadows.cli.tables import print_table
from meadows.protocol import Refusal

Timeout = Annotated[float, typer.Option(min=0.01, max=300, help="Seconds to wait for an answer.")]


def send(
    text: Annotated[list[str] | None, typer.Argument(help="The message. Left out, it is read from stdin.")] = None,
    group: Group = "general",
    to: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only for this handle or bot-NAME. Repeatable.")
    ] = None,
    direct: Annotated[
        str | None, typer.Option(metavar="NAME", help="In the conversation with this handle or bot-NAME.")
    ] = None,
    wait: Annotated[bool, typer.Option("--wait", "-w", help="Print the reply instead of the message's id.")] = False,
    timeout: Timeout = 30,
    url: Url = None,
) -> None:
    """Post a message. In the hub's folder it needs no token; elsewhere, set MEADOWS_JWT_TOKEN.

    Example: meadows send --wait "@echo say hello"
    """
    from meadows.cli import hub_requests

    if direct is not None and (to or group != "general"):
        raise Refusal("invalid_option", "--direct is a conversation of its own. Leave out --to and --group.")
    content = hub_requests.text_of(text)
    if wait or direct is not None:
        hub_requests.show(hub_requests.converse(url, group, content, to or None, direct, timeout, wait=wait))
    else:
        hub_requests.show(hub_requests.post(url, group, content, to or None, timeout))


def call(
    service: Annotated[str, typer.Argument(help="Its name, such as math, or its whole label.")],
    text: Annotated[list[str] | None, typer.Argument(help="The request; - reads it from stdin.")] = None,
    group: Group = "general",
    provider: Annotated[str | None, typer.Option(metavar="BOT", help="The bot that is to answer.")] = None,
    version: Annotated[str, typer.Option(help="The version of the service to ask for.")] = "1.0.0",
    timeout: Timeout = 30,
    url: Url = None,
) -> None:
    """Call a bot's service and print its answer.

    Example: meadows call math "add 2 3"
    """
    from meadows.cli import hub_requests

    content = hub_requests.text_of(text) if text else ""
    hub_requests.show(hub_requests.call(url, group, service, content, provider, version, timeout))


def invite(
    names: Annotated[
        list[str] | None, typer.Argument(help="As people write them. Left out, each line of stdin is one.")
    ] = None,
    bot: Annotated[bool, typer.Option("--bot", help="Invite bots, and print their tokens.")] = False,
    renew: Annotated[bool, typer.Option("--renew", help="Give these existing handles new links.")] = False,
    expiry: Expiry = None,
    as_csv: AsCsv = False,
    url: Url = None,
) -> None:
    """Make new identities, and print the name, handle and sign-in link of each.

    Run it in the hub's folder, or with an inviter's token in MEADOWS_JWT_TOKEN.

    Example: meadows invite --csv < class.txt > links.csv
    """
    from meadows.cli import hub_requests

    rows, failures = hub_requests.invite(url, hub_requests.names_of(names), expiry, bot=bot, renew=renew)
    if rows:
        print_table(("name", "handle", "token" if bot else "link"), rows, as_csv=as_csv)
    if failures:
        raise Refusal("not_invited", "\n".join(failures))


def people(as_csv: AsCsv = False, url: Url = None) -> None:
    """List every person and bot: invited, active or revoked, and by whom.

    Run it in the hub's folder, or with a moderator's token in MEADOWS_JWT_TOKEN.

    Example: meadows people --csv > people.csv
    """
    from meadows.cli import hub_requests

    columns = ("user_id", "name", "status", "online", "invited_by", "revoked_by")
    listed = [each | {"online": "yes" if each["online"] else "no"} for each in hub_requests.people(url)]
    print_table(columns, [[each.get(column) or "" for column in columns] for each in listed], as_csv=as_csv)


def revoke(
    identity: Annotated[str, typer.Argument(help="user-NAME or bot-NAME.")],
    with_invited: Annotated[
        bool, typer.Option("--with-invited", help="Also those whom it invited, and whom they did.")
    ] = False,
    url: Url = None,
) -> None:
    """End every token issued so far to a person or bot, and their connections.

    Run it in the hub's folder, or with a moderator's token in MEADOWS_JWT_TOKEN.

    Example: meadows revoke bot-spammer
    """
    from meadows.cli import hub_requests

    hub_requests.show(hub_requests.revoke(url, identity, with_invited=with_invited))
