"""Telling a rule's owner, and the operator, that the rule ran out of time."""

from collections.abc import Iterable, Iterator
from typing import Protocol

from meadows.protocol import Message, Refusal, limits
from meadows.protocol.refusal import shown
from meadows.reader import Served
from meadows.routing.allowance import Allowance
from meadows.routing.connection import Connection

_MOST_NAMES = 100
_ADVICE = "A back-reference or look-around beside nested repeats is the usual cause."


class Rule(Protocol):
    connection: Connection
    name: str
    allowance: Allowance


def report_overrun(kind: str, rules: Iterable[Rule], served: Served) -> None:
    record = served.record
    message_id = record.id if isinstance(record, Message) else getattr(record, "target_msg_id", None)
    for rule, names, which in _by_connection(kind, rules):
        rule.allowance.name_owner("overrun", f"A record took too long for {which}, and was skipped.")
        text = f"Record {record.seq} of {served.group_id} took too long for {which}, and was skipped. {_ADVICE}"
        where = {"group_id": served.group_id, "seq": record.seq, "message_id": message_id}
        rule.connection.report(Refusal(f"{kind}_overrun", text, name=rule.name, names=names, **where))


def report_suspension(kind: str, rules: Iterable[Rule]) -> None:
    seconds = limits.SUSPENSION_SECONDS
    for rule, names, which in _by_connection(kind, rules):
        rule.allowance.note_suspension()
        rule.allowance.name_owner("time for rules", f"The hub suspends {which} for {seconds:g} s.")
        text = (
            f"Your rules have used up their share of the hub's time, so it suspends {which} for {seconds:g} s. Only a "
            "subscription with `from`, `durable` or `window` then gets what it missed. Use fewer or simpler rules."
        )
        rule.connection.report(Refusal(f"{kind}_suspended", text, name=rule.name, names=names, retry_after=seconds))


def _by_connection(kind: str, rules: Iterable[Rule]) -> Iterator[tuple[Rule, list[str], str]]:
    """One report stands for all of a connection's rules, of which there may be thousands."""
    gathered: dict[Connection, list[Rule]] = {}
    for rule in rules:
        gathered.setdefault(rule.connection, []).append(rule)
    for own in gathered.values():
        more = f" and {len(own) - 1:,} more" if len(own) > 1 else ""
        yield own[0], [rule.name for rule in own[:_MOST_NAMES]], f"the {kind} {shown(own[0].name)}{more}"
