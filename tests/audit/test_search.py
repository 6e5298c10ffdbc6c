"""tests/search holds its hits to those of the hub."""

import csv
import io

import pytest

from tests.audit.sample import id_of, message, opening, write_log


def test_hits_come_newest_first_and_none_is_removed_or_of_a_deleted_group(directory, log):
    write_log(directory / "late.jsonl", [opening("late"), message(8, 90_000, "user-a", "a", group_id="late")])
    assert [row["id"] for row in log("search", "after:2027-01-01", "--json").rows] == [id_of(8), id_of(7), id_of(1)]
    assert log("search", "-label:nothing", "-in:late", "-back", "--limit", "1").out == (
        f"2027-01-04T09:00:01 general#3 {id_of(1)} [bot-mood:sentiment@1.0.0] [bot-triage:urgent@1.0.0] "
        "user-ada: The café is closed again\n"
    )


def test_n_is_the_limit_and_other_words_with_a_dash_are_negated(directory, log):
    def found(*arguments):
        return [row["id"] for row in log("search", "--json", "after:2027-01-01", *arguments).rows]

    assert found("-nginx") == found("--", "-n") == [id_of(7), id_of(1)]
    assert found("-n", "1") == [id_of(7)]
    assert found("-in:ops", "-n", "1") == [id_of(1)]


def test_users_text_stays_text(directory, log):
    text = '=SUM(1,"2") \x1b[2J\nnext \u202e'
    write_log(directory / "odd.jsonl", [opening("odd"), message(8, 1, "user-a", text, group_id="odd", username="@a")])
    spelled = '=SUM(1,"2") \\x1b[2J\\nnext \\u202e'
    assert log("search", "sum").out.endswith(f"user-a: {spelled}\n")
    [row] = csv.DictReader(io.StringIO(log("search", "sum", "--csv").out))
    assert (row["content"], row["author"]) == (f"'{spelled}", "'@a")
    printed = log("search", "sum", "--json")
    assert printed.rows[0]["content"] == text and printed.out.strip().isprintable()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "query is empty"),
        (["after:soon"], "is not a time"),
        (["a", "--jsn"], "no option"),
        (["a", "--json", "--csv"], "Choose one"),
        (["--predicate", "{"], "not a JSON object"),
        (["\udcff"], "not UTF-8"),
    ],
)
def test_a_mistake_is_named(directory, log, arguments, cause):
    result = log("search", *arguments)
    assert result.code == 1 and cause in result.err
