import gc
import json
import tracemalloc

import pytest

from meadows.jsonlogic import Predicate, evaluate
from meadows.protocol import Refusal


def test_the_shared_compatibility_cases(samples):
    cases = [
        case for case in json.loads((samples / "json-logic" / "compatible.json").read_bytes()) if isinstance(case, dict)
    ]
    assert len(cases) == 278
    assert [case["rule"] for case in cases if evaluate(case["rule"], case.get("data")) != case["result"]] == [None]


@pytest.mark.parametrize("rule", [{}, None])
def test_no_rule_at_all_is_true(rule):
    assert evaluate(rule, {"label": "x"}) is True


@pytest.mark.parametrize(
    ("wanted", "version", "verdict"),
    [
        ("^1.0.0", "1.9.0", True),
        ("^0.2.0", "0.3.0", False),
        ("~1.2", "1.2.9", True),
        (">=1.0.0 <2", "2.0.0", False),
        ("1.x || >=3", "3.1.0", True),
        ("^1.0.0", "1.1.0-beta", False),
        ("==1.0.0", "1.0.0+build", True),
        ("!=1.0.0", "1.0.1", True),
        ("!=1.0.0", "1.0", False),
        ("*", None, False),
    ],
)
def test_semver_match(wanted, version, verdict):
    assert Predicate({"semver_match": [wanted, {"var": "semver"}]}).matches({"semver": version}) is verdict


def test_semver_eq_and_regex_match():
    assert evaluate({"semver_eq": ["1.0.0+a", "1.0.0"]})
    assert not evaluate({"semver_eq": ["1.0.0", "1.0.1"]})
    assert evaluate({"regex_match": ["un CAFÉ noir", r"\bcaf\w\b"]})
    assert evaluate({"regex_match": ["é", r"^\p{L}$"]})
    assert evaluate({"regex_match": [503, r"^5\d\d$"]})
    assert not evaluate({"regex_match": [None, "None|null"]})


@pytest.mark.parametrize(
    ("rule", "named"),
    [
        ({"and": [True, {"method": ["x", "upper"]}]}, "'method'"),
        ({"regex_match": [{"var": "label"}, "(unclosed"]}, "(unclosed"),
        ({"semver_match": ["one", {"var": "semver"}]}, "'one'"),
        ({"semver_match": [{"var": "semver"}, "^1.0.0"]}, "range first"),
        ({"regex_match": ["x"]}, "regex_match takes 2"),
    ],
)
def test_a_bad_predicate_is_refused_by_name(rule, named):
    with pytest.raises(Refusal) as refused:
        Predicate(rule)
    assert named in refused.value.error


@pytest.mark.parametrize(
    "branch",
    [
        {"<": [{"/": [1, 0]}, 5]},
        {">": [{"var": "text"}, 5]},
        {"in": [1]},
        {"regex_match": ["x", {"var": "text"}]},
        {"regex_match": ["x", {"var": "absent"}]},
        {"semver_match": [{"var": "text"}, "1.0.0"]},
    ],
)
def test_a_branch_that_makes_no_sense_is_false_and_hides_no_other(branch):
    verdicts = [Predicate(rule).matches({"text": "(one"}) for rule in (branch, {"or": [branch, True]})]
    assert verdicts == [False, True]


def test_log_is_silent(capsys, caplog):
    caplog.set_level(0)
    assert Predicate({"log": "secret"}).matches({})
    assert (capsys.readouterr().out, caplog.text) == ("", "")


def test_a_regex_that_no_rule_holds_is_forgotten():
    tracemalloc.start()
    try:
        for number in range(300):
            Predicate({"regex_match": [{"var": "label"}, f"{number}{'x' * 300}"]})
        gc.collect()
        assert tracemalloc.get_traced_memory()[0] < 50_000
    finally:
        tracemalloc.stop()
