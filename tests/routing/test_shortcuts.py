"""Every shortcut in routing against plain evaluation."""

import math
from itertools import product

import regex
from hypothesis import given, settings
from hypothesis import strategies as st

from meadows.jsonlogic import Predicate
from meadows.jsonlogic.regexes import UserRegex, fold_case
from meadows.jsonlogic.syntax import Syntax
from meadows.protocol.commands import Subscribe
from meadows.routing.allowance import Allowance
from meadows.routing.guard_index import GuardIndex
from meadows.routing.intervals import Intervals
from meadows.routing.needles import Needles
from meadows.routing.subscriptions import Matcher, Subscription
from tests.routing import rules


@settings(max_examples=250)
@given(st.lists(rules.predicates, min_size=6, max_size=14), st.lists(rules.labels, min_size=8, max_size=14))
def test_the_matcher_agrees_with_trying_every_predicate(written, labels):
    matcher, live = Matcher(), {}

    def check():
        for label in labels * 2:  # the second time from memory
            expected = [each.number for each, predicate in live.items() if predicate.matches(label._asdict())]
            assert sorted(each.number for each in matcher.match(label)) == expected

    for number, predicate in enumerate(map(Predicate, written + written[:2])):
        subscription = Subscription(None, Subscribe(name="s"), predicate, Allowance(print), "")
        matcher.add(subscription)
        live[subscription] = predicate
        if number % 4 == 0:
            check()
    for subscription in list(live):
        check()
        matcher.remove(subscription)
        del live[subscription]
    assert not (matcher.families or matcher.out_of_time)


pieces = st.recursive(
    st.sampled_from(
        ["s", "k", "i", "SK", "ß", ".", r"\b", "[sk]", "[^sk]", "[:s]", "[[:alpha:]]", "^", "$", r"\p{L}", r"\."]
    ),
    lambda inner: st.one_of(
        st.builds(str.__add__, inner, inner),
        st.builds("({}|{})".format, inner, inner),
        st.builds("(?:{}){}".format, inner, st.sampled_from(["?", "+", "*", "{2}", "{0,1}", "{e<=1}"])),
        st.builds("({}{})".format, st.sampled_from(["?=", "?!", "?-i:", "?x: "]), inner),
    ),
    max_leaves=6,
)


def test_no_guard_turns_away_a_value_that_converts_to_a_match():
    field, texts = {"var": "metadata.x"}, [each for each in rules.ODD_VALUES if isinstance(each, str)]
    written = [{"regex_match": [field, source]} for source in ("503", "true", "mood", "1e")]
    written += [{"in": [field, texts]}, {"in": ['a"b', field]}]
    for operator, constant in product(["==", "===", "<", ">=", "in"], rules.ODD_VALUES):
        written += [{operator: [field, constant]}, {operator: [constant, field]}] if type(constant) is not dict else []
    index, predicates = GuardIndex(), list(map(Predicate, written))
    for predicate in predicates:
        index.add(predicate, predicate.rule)
    for value in rules.ODD_VALUES:
        label = {"metadata": {"x": value}}
        assert [each.rule for each in set(predicates) - index.candidates(label) if each.matches(label)] == [], value


@settings(max_examples=400)
@given(pieces, st.lists(st.text("sSſkK\u212aiIİıß. ", max_size=6), min_size=10, max_size=10))
def test_a_text_that_matches_holds_one_of_the_needles(source, texts):
    wanted = UserRegex(source).needles
    for text in texts:
        if wanted and regex.search(Syntax(source).for_engine, text, regex.IGNORECASE | regex.V0):
            assert any(needle in fold_case(text) for needle in wanted)


@given(st.lists(st.tuples(st.sampled_from(["add", "add", "discard", "find"]), st.text("ab", min_size=1, max_size=4))))
def test_needles_agree_with_a_plain_search(steps):
    index, live = Needles(), set()
    for step, word in steps:
        if step == "find":
            for text in (word, "." * 4_094 + word.upper() + "." * 9_000):
                index.collect(text, found := set())
                assert found == {needle for needle in live if needle in word}
        else:
            getattr(index, step)(word, word)
            getattr(live, step)(word)


numbers = st.integers(-20, 20) | st.floats(-1e15, 1e15) | st.sampled_from([0.1, 0.3, 1e-320])


@settings(max_examples=300)
@given(st.lists(st.tuples(numbers | st.just(-math.inf), numbers) | st.tuples(numbers, st.just(math.inf)), unique=True))
def test_intervals_agree_with_a_plain_search(bounds):
    index = Intervals()
    for each in bounds:
        index.add(*each, each)
    while bounds:
        for number in filter(math.isfinite, {0, *(end for each in bounds for end in each)}):
            index.collect(number, found := set())
            assert found == {(low, high) for low, high in bounds if low <= number <= high}
        index.remove(*bounds[-1], bounds.pop())
