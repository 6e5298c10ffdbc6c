"""The log of a group in which alerts are triaged, for searching. It is the same on every run.

Each message names a service (one of 10, the first in a third of all), a host (one of 5,000) and a ticket of its own,
and goes on as chat. One in 3 is labelled with a severity, one in 20 of those `sev1`. Of those, 19 in 20 are
`resolved` a little later, and one `sev1` in 10 is superseded.
"""

import random
from collections import deque
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import count, islice
from typing import Any

from benchmarks.inputs.texts import TEXTS
from meadows.events.records import FORMAT
from meadows.protocol.times import as_timestamp

GROUP = "alerts"
SERVICES = ("postgres", "nginx", "redis", "kafka", "ldap", "etcd", "minio", "vault", "squid", "bind")
TROUBLES = ("disk full", "disk slow", "pool full", "link down", "node down", "lease lost")
HOSTS = 5_000

_START = datetime(2026, 1, 1, tzinfo=UTC)
_RESOLVED_AFTER_ALERTS = 10


def time_of(seq: int) -> str:
    return as_timestamp(_START + timedelta(seconds=seq))


def records(total: int) -> Iterator[dict[str, Any]]:
    for seq, record in enumerate(islice(_unnumbered(), total), 1):
        yield record | {"seq": seq, "timestamp": time_of(seq)}


def _unnumbered() -> Iterator[dict[str, Any]]:
    chance, weights = random.Random(14), [1 / rank for rank in range(1, len(SERVICES) + 1)]
    unresolved: deque[str] = deque()
    yield {"event": "group_created", "format": FORMAT, "group_id": GROUP, "name": GROUP}
    for number in count():
        message_id, name = f"{1_767_225_600_000 + number}-{chance.getrandbits(48):012x}", f"member{number % 61}"
        alert = f"{chance.choices(SERVICES, weights)[0]} {chance.choice(TROUBLES)} on host{chance.randrange(HOSTS)}"
        yield {
            "id": message_id,
            "uuid": "",
            "type": "user",
            "user_id": f"user-{name}",
            "username": name,
            "group_id": GROUP,
            "content": f"{alert}, case{number}. {chance.choice(TEXTS)}",
            "is_everyone": False,
            "removed": False,
        }
        if number % 3:
            continue
        yield _assigned(message_id, severity := chance.choices(("sev1", "sev2", "sev3"), (1, 5, 14))[0])
        if severity == "sev1" and chance.random() < 0.1:
            wrong = {"applied_by": "bot-triage", "origin": "bot-triage", "label": severity, "semver": "1.0.0"}
            about = {"target_msg_id": message_id, "superseded_by": "bot-triage"}
            yield {"event": "labels_superseded", **about, "labels": [wrong]}
        unresolved.append(message_id)
        if len(unresolved) > _RESOLVED_AFTER_ALERTS and (oldest := unresolved.popleft()) and chance.random() < 0.95:
            yield _assigned(oldest, "resolved")


def _assigned(message_id: str, name: str) -> dict[str, Any]:
    label = {"origin": "bot-triage", "label": name, "semver": "1.0.0", "metadata": None}
    return {"event": "label_assigned", "target_msg_id": message_id, "applied_by": "bot-triage", "labels": [label]}
