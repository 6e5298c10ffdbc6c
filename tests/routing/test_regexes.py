"""Users' regexes: the two engines agree, and neither can be made to hold the hub."""

import random
import re
import threading
import time
from contextlib import suppress

import pytest
import regex

from meadows.jsonlogic import Meter, Predicate, TooCostly
from meadows.jsonlogic.linear import LinearRegex, Unsupported
from meadows.jsonlogic.regexes import UserRegex
from meadows.jsonlogic.syntax import Syntax
from meadows.protocol import Refusal

PLENTY = 10**9
ATOMS = r"""
    s k i ß é σ Я 中 1 _ - . \. \n \x20 \w \W \d \D \s \S [sk] [^sk] [^k] [a-zа-я] [\w\x20] [^\W\d] [İ-ı] [\s\S]
    \p{L} \P{L} \p{Lu} \p{Cyrillic} [\p{Han}\d] [^\p{Ll}] [^\p{Lu}1] \b \B ^ $ \A \Z (?:)
"""
CHARACTERS = "sSſkK\u212aiIİıßẞéÉe\u0301σςΣяЯ中1٣_-. \u00a0\n\r😀"


def random_regex(chance, depth=3):
    if not depth or chance.random() < 0.2:
        return chance.choice(ATOMS.split())
    first, second = random_regex(chance, depth - 1), random_regex(chance, depth - 1)
    repeat = chance.choice(["?", "??", "+", "+?", "*", "*?", "{2}", "{1,3}?"])
    scoped = f"(?{chance.choice(['-i', 's', 'm'])}:{first})"
    return chance.choice([first + second, first + second, f"({first}|{second})", f"(?:{first}){repeat}", scoped])


def test_the_linear_engine_agrees_with_the_backtracking_one(soak):
    chance, compared = random.Random(1), 0
    for _ in range(50_000 if soak else 1_500):
        source = chance.choice(["", "", "", "(?m)", "(?s)", "(?a)"]) + random_regex(chance)
        with suppress(Unsupported):
            linear, backtracking = LinearRegex(Syntax(source)), regex.compile(source, regex.IGNORECASE | regex.V0)
            for text in ("".join(chance.choices(CHARACTERS, k=chance.randint(1, 12))) for _ in range(6)):
                found, compared = backtracking.search(text), compared + 1
                assert linear.search(text, Meter(PLENTY)) == (found[0] if found else None), (source, text)
    assert compared > 6_000


@pytest.mark.parametrize("source", [r"(a)\1", "a(?=b)", "(?<!a)b", "a++", "(a*)*", "(?x)a b", "(?m:^)a$"])
def test_what_the_linear_engine_would_get_wrong_is_left_to_the_other(source):
    with pytest.raises(Unsupported):
        LinearRegex(Syntax(source))


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_braces_and_brackets_mean_what_they_do_in_python():
    chance, pieces = random.Random(1), [*"x{}[]:,1 e^\\", "{e}", "{e<=1}", "{1}", "{ 2 }", "{,2}", "[:alpha:]", "{id}"]
    sources = ["/users/{id}", "x{e}", "[[:alpha:]]", r"\N{DIGIT ONE}{e}", "(?x)(x{ 999 }){ 999 }"]
    sources += [chance.choice(["", "(?x)"]) + "".join(chance.choices(pieces, k=4)) for _ in range(2_000)]
    for source in sources:
        try:
            expected = re.compile(source, re.IGNORECASE)
        except re.error:
            with pytest.raises(Refusal):
                UserRegex(source)
            continue
        ours = UserRegex(source)
        for text in (source, source.replace("\\", ""), "zzz", "xx1", "a]"):
            assert ours.search(text, Meter(PLENTY)) == ((found := expected.search(text)) and found[0]), (source, text)


def test_a_regex_that_tells_too_many_characters_apart_still_matches():
    words = [chr(0x4E00 + number) * 2 for number in range(150)]
    text = " ".join(word[0] for word in words) * 100 + f" {words[-1]}"
    assert UserRegex(rf"\b({'|'.join(words)})+\b").search(text, Meter(PLENTY)) == words[-1]


@pytest.mark.parametrize(
    "source", ["(?:" * 16 + "a" + ")+" * 16, "(?:" * 11 + "a" + "){2}" * 11, "(?x)(a {999}) {999}", "a{5001}"]
)
def test_repeats_that_would_multiply_in_memory_are_refused(source):
    with pytest.raises(Refusal) as refused:
        UserRegex(source)
    assert refused.value.code == "invalid_regex"


def test_a_predicate_cannot_hold_many_of_the_largest_regexes():
    with pytest.raises(Refusal, match="counted repeats"):
        Predicate({"or": [{"regex_match": ["x", f"a{{{4_000 + number}}}"]} for number in range(100)]})


def test_compiling_regexes_from_a_label_is_paid_for():
    rule = Predicate({"some": [{"var": "metadata"}, {"regex_match": ["x", {"var": ""}]}]})
    assert rule.matches({"metadata": ["y", "^X$"]})
    with pytest.raises(TooCostly):
        rule.matches({"metadata": [f"{number}{'(?:a|b)' * 70}" for number in range(1_000)]})


def test_a_search_that_cannot_be_stopped_is_left_behind_and_only_one_at_a_time():
    meter, release, started = Meter(5_000), threading.Event(), []

    def stubborn():
        started.append(True)
        while not release.is_set():
            pass

    try:
        for _ in range(2):
            meter.left = 5_000
            with pytest.raises(TooCostly):
                meter.run_aside(stubborn)
    finally:
        release.set()
    meter.left = PLENTY
    assert (meter.run_aside(lambda: "done"), started) == ("done", [True])


@pytest.mark.parametrize("length", [100, 10_000])
def test_time_that_the_machine_gives_to_others_is_not_charged(length):
    searcher, pauses = UserRegex(r"(b)\1"), [0.05] * 3
    engine = searcher._search

    def kept_waiting(text, **options):
        if pauses:
            time.sleep(pauses.pop())  # This stands for a process that has lost its processor.
            raise TimeoutError
        return engine(text, **options)

    searcher._search = kept_waiting
    assert searcher.search("a" * length + "bb", Meter()) == "bb"
