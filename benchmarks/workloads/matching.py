"""The `messages` workload again, past bots' subscriptions and patterns. Every match is counted against plain Python."""

import itertools
import random
from collections import Counter
from collections.abc import Callable
from typing import TypeVar

import msgspec

from benchmarks.inputs import rules
from benchmarks.inputs.rules import Label, Rule
from benchmarks.inputs.texts import TEXTS
from benchmarks.load.checks import listen, require
from benchmarks.load.talk import Labeller, Talk, first_number
from benchmarks.trial import Figures, Trial
from benchmarks.workloads.chat import run_talk
from interop.rig.link import Link

_RULES_PER_BOT = 50
_LABELS = 1_009

AnyRule = TypeVar("AnyRule")


class _Matches:
    """The bots that hold the rules, and how many matches they have been told of."""

    def __init__(self, trial: Trial, talk: Talk) -> None:
        self._trial, self._talk = trial, talk
        self._bots: list[Link] = []
        self._count = 0

    async def bot_for(self, rule_number: int) -> Link:
        if rule_number % _RULES_PER_BOT == 0:
            self._bots.append(await self._trial.server.connect(f"bot-watcher{len(self._bots)}"))
        return self._bots[-1]

    async def drive(self, event: str, by_number: list[int]) -> Figures:
        """Message number `n` should give `by_number[n % len(by_number)]` frames of `event`."""
        for bot in self._bots:
            listen(bot, msgspec.Raw, self._note, event)

        running_totals = [0, *itertools.accumulate(by_number)]

        def before(number: int) -> int:
            rounds, rest = divmod(number, len(by_number))
            return rounds * running_totals[-1] + running_totals[rest]

        def due() -> int:
            spans = ((first_number(speaker), flow.sent) for speaker, flow in enumerate(self._talk.flows))
            return sum(before(first + sent) - before(first) for first, sent in spans)

        figures = await self._trial.drive(self._talk.flows, self._talk.is_settled, lambda: self._count >= due())
        require(self._count, due())
        return {**figures, "matches_per_message": self._count / sum(flow.sent for flow in self._talk.flows)}

    def _note(self, frames: list[msgspec.Raw]) -> None:
        self._count += len(frames)


async def subscriptions(trial: Trial) -> Figures:
    return await _past(trial, rules.identity_rule, [], None)


async def labelled_messages(trial: Trial) -> Figures:
    return await run_talk(trial, Talk(labels=_in_turn(_labels(rules.measured_label))))


async def metadata_subscriptions(trial: Trial, growth: int = 1) -> Figures:
    labels = _labels(rules.measured_label)
    return await _past(trial, rules.metadata_rule, labels, _in_turn(labels), growth)


async def new_labels(trial: Trial, growth: int = 1) -> Figures:
    labels, serial = _labels(rules.serial_label), itertools.count()
    templates = [msgspec.json.encode([label[:3]]).replace(b':0"', b':%d"') for label in labels]
    return await _past(
        trial, rules.identity_rule, labels, lambda number: templates[number % _LABELS] % next(serial), growth
    )


async def patterns(trial: Trial, growth: int = 1) -> Figures:
    chance = random.Random(2)
    regexes, by_text = _draw(lambda: rules.pattern(chance), rules.texts_matching, len(TEXTS), trial.count, growth)
    matches = _Matches(trial, await Talk().gather(await trial.start()))
    for number, regex in enumerate(regexes):
        bot = await matches.bot_for(number)
        await bot.ask(
            "register_pattern", {"name": f"p{number}", "pattern": regex, "scope": "global"}, "pattern_registered"
        )
    return await matches.drive("pattern_matched", by_text)


def _draw(
    make: Callable[[], AnyRule], matched: Callable[[AnyRule], list[int]], inputs: int, count: int, growth: int
) -> tuple[list[AnyRule], list[int]]:
    """Rules, and how many of them match each input.

    A grown set is the small one, mixed with more of the same make that match no input. So only the number of rules
    differs between the two, and not the number of frames.
    """
    chosen = [make() for _ in range(count // growth)]
    totals = Counter(at for rule in chosen for at in matched(rule))
    while len(chosen) < count:
        if not matched(rule := make()):
            chosen.append(rule)
    random.Random(9).shuffle(chosen)
    return chosen, [totals[at] for at in range(inputs)]


def _labels(make: Callable[[random.Random], Label]) -> list[Label]:
    chance = random.Random(3)
    return [make(chance) for _ in range(_LABELS)]


def _in_turn(labels: list[Label]) -> Labeller:
    encoded = [msgspec.json.encode([label]) for label in labels]
    return lambda number: encoded[number % _LABELS]


async def _past(
    trial: Trial, make: Callable[[random.Random], Rule], labels: list[Label], labeller: Labeller | None, growth: int = 1
) -> Figures:
    def matched(rule: Rule) -> list[int]:
        return [at for at, label in enumerate(labels) if rule.holds(label)]

    chance = random.Random(4)
    chosen, by_label = _draw(lambda: make(chance), matched, _LABELS, trial.count, growth)
    matches = _Matches(trial, await Talk(labels=labeller).gather(await trial.start()))
    for number, rule in enumerate(chosen):
        await (await matches.bot_for(number)).subscribe(f"s{number}", rule.predicate, "label_only")
    return await matches.drive("label_assigned", by_label)
