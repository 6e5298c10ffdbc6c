"""A display name is never taken for a handle, nor an address for a fact."""

import pytest

from meadows.protocol import Refusal
from meadows.tui.naming import named
from meadows.tui.people import People


async def test_a_display_name_has_its_handle_beside_it(local, terminal):
    invite = await (await local.connect("user-boss", "moderate", "user-invite")).do(
        "request_user_jwt", {"username": "Mary Jane"}
    )
    mary = await local.stranger()
    await mary.do("authenticate", {"token": invite["token"]})
    await mary.do("message", {"content": "Hello"})
    async with terminal() as ada:
        await ada.shows("Mary Jane @mary-jane", "Hello")
        ada.app.composer.insert("@MAR")
        await ada.press("tab")
        assert ada.app.composer.text == "@mary-jane "


def test_a_long_name_cannot_push_the_handle_out_of_sight():
    assert named("user-eve", "teacher" + " " * 50, room=14).plain == "teacher … @eve"


def test_each_identity_has_a_word_that_finds_it_alone():
    people = People()
    user_ids = ["user-echo", "bot-echo", "user-Bob", "user-bob", "user-a b,c", "user-bot-x", "bot-x"]
    for user_id in user_ids:
        people.learn(user_id, "teacher")
    assert [people.find(people.handle_of(each)) for each in user_ids] == user_ids
    assert people.find("teacher") == "user-teacher"
    with pytest.raises(Refusal, match="bot-echo or user-echo"):
        people.find("echo")


async def test_an_open_terminal_neither_shows_a_call_nor_changes_its_outcome(local, terminal):
    caller = await local.connect("bot-caller")
    async with terminal() as ada:
        await ada.settled()
        labels = [["bot-grader", "passed", "1.0.0", {"request_id": "r1"}]]
        assert (await caller.do("message", {"type": "rpc_request", "content": "", "labels": labels}))[
            "subscribers"
        ] == 0
        await caller.do("message", {"content": "after"})
        await ada.shows("after", without=["passed"])
