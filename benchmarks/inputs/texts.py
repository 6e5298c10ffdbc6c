"""Chat as a team writes it: mostly short, some of it long, with links, code, numbers and other scripts."""

import random
from collections.abc import Callable
from functools import cache
from itertools import product

import msgspec

AREAS = (
    *("billing", "search", "login", "mobile", "payments", "storage", "network", "invoice", "checkout", "mail"),
    *("calendar", "reports", "backup", "gateway", "printer", "library", "grades", "timetable", "camera", "heating"),
)
THINGS = (
    *("build", "deploy", "alert", "ticket", "review", "release", "incident", "request", "job", "queue"),
    *("cache", "index", "export", "import", "audit", "quota", "session", "upload", "sync", "test"),
)
STATES = (
    *("failed", "passed", "started", "blocked", "approved", "expired", "restarted", "delayed", "merged", "cancelled"),
    *("opened", "closed", "escalated", "resolved", "paused", "rejected", "assigned", "archived", "retried", "skipped"),
)
TOPICS = ["-".join(parts) for parts in product(AREAS, THINGS, STATES)]

_SENTENCES = (
    "Good morning, everyone!",
    "thanks, that helps 🙏",
    "ok",
    "Anyone up for lunch at the café around {hour}:30?",
    "The {area} {thing} {state} again, can somebody have a look?",
    "I think we should talk about {area} before the next {thing}.",
    "See https://example.org/{area}/{thing}/{number} for the details.",
    "{key}-{number} is {state}; I will pick it up after the stand-up.",
    "**Heads up:** {area} will be down from {hour}:00 for about {small} minutes.",
    "Did you try `{area} {thing} --retries {small}`?",
    'The log only says "{thing} {state}" and then nothing for {number} ms.',
    "Zoë zegt dat de {thing} van morgen niet doorgaat.",
    "Je regarde ça tout de suite, désolé pour le retard.",
    "明日の会議は{hour}時からです。",
    "Could you send the figures to {area}@example.org by 2027-03-{hour}?",
    "Version {small}.{hour}.0 is out, with a fix for the {thing} that kept getting {state}.",
    "No idea, it worked on my machine yesterday and I have not changed anything since.",
    "Steps so far:\n1. open {area}\n2. start the {thing}\n3. wait {small} s",
)


def _sentence(chance: random.Random) -> str:
    area = chance.choice(AREAS)
    words = {"area": area, "key": area[:3].upper(), "thing": chance.choice(THINGS), "state": chance.choice(STATES)}
    numbers = {"hour": chance.randint(10, 23), "small": chance.randint(1, 9), "number": chance.randint(100, 9999)}
    return chance.choice(_SENTENCES).format(**words, **numbers)


def _texts(count: int, sentences: list[int]) -> list[str]:
    chance = random.Random(1)
    return [" ".join(_sentence(chance) for _ in range(chance.choice(sentences))) for _ in range(count)]


TEXTS = _texts(997, [1, 1, 1, 1, 1, 1, 2, 2, 3, 5])


@cache
def long_texts() -> list[str]:
    """Each is 50 kB."""
    return [text.encode()[:50_000].decode(errors="ignore") + "." for text in _texts(17, [1_200])]


def numbered_text(number: int) -> str:
    return f"[{number}] {TEXTS[number % len(TEXTS)]}"


def numbered_json(texts: list[str]) -> Callable[[int], bytes]:
    """As `numbered_text`, but encoded ahead of time."""
    tails = [msgspec.json.encode(text)[1:] for text in texts]
    return lambda number: b'"[%d] %b' % (number, tails[number % len(tails)])
