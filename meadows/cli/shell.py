"""`meadows send`, `meadows call` and `meadows revoke`: the hub from a shell script."""

from typing import Annotated

import typer

Url = Annotated[str | None, typer.Option(help="The hub.  [default: MEADOWS_SERVER_URL, or this machine's]")]
Group = Annotated[str, typer.Option("--group", "-g", help="The group to use.")]
Timeout = Annotated[float, typer.Option(min=0.01, max=300, help="Seconds to wait for an answer.")]


def register(app: typer.Typer) -> None:
    app.command()(send)
    app.command(context_settings={"ignore_unknown_options": True})(call)  # so that -2 can be an argument
    app.command()(revoke)


def send(
    text: Annotated[list[str] | None, typer.Argument(help="The message. Left out, it is read from stdin.")] = None,
    group: Group = "general",
    wait: Annotated[bool, typer.Option("--wait", "-w", help="Print the reply instead of the message's id.")] = False,
    timeout: Timeout = 30,
    url: Url = None,
) -> None:
    """Post a message. In the hub's folder it needs no token; elsewhere, set MEADOWS_JWT_TOKEN.

    Example: meadows send --wait "@echo say hello"
    """
    from meadows.cli import hub_requests

    content = hub_requests.text_of(text)
    hub_requests.show(
        hub_requests.ask(url, group, content, timeout) if wait else hub_requests.post(url, group, content, timeout)
    )


def call(
    service: Annotated[str, typer.Argument(help="Its name, such as math, or its whole label.")],
    text: Annotated[list[str] | None, typer.Argument(help="The request; - reads it from stdin.")] = None,
    group: Group = "general",
    version: Annotated[str, typer.Option(help="The version of the service to ask for.")] = "1.0.0",
    timeout: Timeout = 30,
    url: Url = None,
) -> None:
    """Call a bot's service and print its answer.

    Example: meadows call math "add 2 3"
    """
    from meadows.cli import hub_requests

    hub_requests.show(
        hub_requests.call(url, group, service, hub_requests.text_of(text) if text else "", version, timeout)
    )


def revoke(identity: Annotated[str, typer.Argument(help="user-NAME or bot-NAME.")], url: Url = None) -> None:
    """End every token issued so far to a person or bot, and their connections.

    Run it in the hub's folder, or with a moderator's token in MEADOWS_JWT_TOKEN.

    Example: meadows revoke bot-spammer
    """
    from meadows.cli import hub_requests

    hub_requests.show(hub_requests.revoke(url, identity))
