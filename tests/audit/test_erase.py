"""Mistakes with `meadows log erase`. tests/privacy checks what it erases."""

import pytest

from tests.audit.sample import event, write_log


@pytest.mark.parametrize(
    "arguments", [(), ("",), ("--user", ""), ("--user", "ada"), ("a", "--user", "user-ada"), ("\udcff",)]
)
def test_an_order_that_names_nothing_is_not_stored(directory, log, arguments):
    result = log("erase", *arguments)
    assert result.code == 1 and "Give either" in result.err
    assert not (directory / "private").exists()


@pytest.mark.parametrize("field", ["message_id", "user_id"])
async def test_the_hub_starts_after_an_order_with_an_empty_id(directory, site, field):
    order = event("erasure_ordered", erased_by="operator", **{field: ""})
    write_log(directory / "private" / "erasures.jsonl", [event("stream_opened", format=2), order])
    ada = await (await site.start()).connect("user-ada")
    assert ada.welcome["joined_group"]["thread"][0]["content"] == "The café is closed again"


def test_a_dry_run_reads_history_that_has_not_been_imported_yet(directory, log):
    (directory / "old.jsonl").write_text(
        '{"id": "q", "user_id": "user-ada", "content": "Well?"}\n'
        '{"id": "r", "user_id": "bot-echo", "content": "Well?", "quoted_message": {"id": "q"}}\n'
    )
    assert log("erase", "q", "--dry-run").out.startswith("made from it: reply by bot-echo in old r\n")


@pytest.mark.parametrize("separator", [b"", b"\r"])
def test_erasing_from_a_damaged_line_keeps_other_peoples_records_in_it(directory, log, separator):
    path = directory / "general.jsonl"
    first, *rest = path.read_bytes().splitlines()
    path.write_bytes(first + b"\n" + separator.join(rest) + b'{"user_id":"user-bob","content":"Until Mo\n')
    assert log("erase", "--user", "user-bob").code == log("repair").code == 0
    assert "The café is closed again" in log("show").out
    assert not any(b"Until Mo" in each.read_bytes() for each in directory.rglob("*") if each.is_file())
