"""`meadows hook create`, `list` and `delete`."""

from typing import Annotated

import typer

from meadows.cli.options import AsCsv, Group, Url
from meadows.cli.tables import print_table
from meadows.protocol import EventName, Refusal

Name = Annotated[str, typer.Argument(help="The hook's name, which labels its messages.")]


def create(
    name: Name,
    group: Group = "general",
    signed: Annotated[
        bool, typer.Option("--signed", help="Take only posts signed as GitHub's are, and print the secret for that.")
    ] = False,
    url: Url = None,
) -> None:
    """Make a hook, and print its address. It is shown only once.

    Run it in the hub's folder, or with a token that has bot-invite in MEADOWS_JWT_TOKEN.

    Example: meadows hook create alerts --group ops
    """
    from meadows.cli.hub_requests import ask
    from meadows.client.credentials import addresses_in, hub_url

    try:
        made = ask(url, EventName.CREATE_HOOK, {"name": name, "group_id": group, "signed": signed}, "bot-invite")
    except Refusal as refusal:
        if refusal.code == "unknown_group":
            refusal.error += " For a private group, set MEADOWS_JWT_TOKEN to a member's token that has bot-invite."
        raise
    print(made.get("url") or addresses_in(hub_url(url))[0] + made["path"])
    if signed:
        print(made["signing_secret"])


def list_hooks(as_csv: AsCsv = False, url: Url = None) -> None:
    """List the hooks that you may delete.

    Example: meadows hook list
    """
    from meadows.cli.hub_requests import ask

    rows = [
        (
            *(each[column] for column in ("name", "group_id", "created_by")),
            "yes" if each["signed"] else "no",
            "stopped" if each["stopped"] else "active",
        )
        for each in ask(url, EventName.LIST_HOOKS, {}, "bot-invite")["hooks"]
    ]
    print_table(("name", "group", "created_by", "signed", "status"), rows, as_csv=as_csv)


def delete(name: Name, url: Url = None) -> None:
    """End a hook's address. Its messages stay.

    Example: meadows hook delete alerts
    """
    from meadows.cli.hub_requests import ask

    ask(url, EventName.DELETE_HOOK, {"name": name}, "bot-invite")
