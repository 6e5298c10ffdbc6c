"""The example bots, used through the page."""

import asyncio

import pytest_asyncio
from playwright.async_api import expect

from tests.support.wire import until


async def start_demo(hub):
    await hub.start("--demo")
    await until(lambda: "bots are ready" in hub.output)


@pytest_asyncio.fixture(loop_scope="session")
async def teacher(killable, visit):
    await start_demo(killable)
    return await (await visit()).sign_in(killable, "teacher")


async def test_the_todo_list_changes_in_place(teacher):
    await teacher.button("@todo list").click()
    todos = teacher.row("To do:")
    await teacher.button("Add", todos).click()
    await expect(todos.get_by_label("New todo")).to_have_accessible_description("Write what needs doing.")
    for title in ("2*3*4", "order toner"):
        await todos.get_by_label("New todo").fill(title)
        await teacher.page.keyboard.press("Enter")
        await expect(todos.locator(".form-content")).to_contain_text(title)
        await expect(todos.get_by_role("status")).to_have_text("Accepted")
        await expect(todos.get_by_label("New todo")).to_have_value("")
    await teacher.button("Delete", todos).first.dblclick(delay=100)
    await expect(todos).to_contain_text("1 open, 0 done")

    await teacher.button("Edit", todos).click()
    await teacher.row("Edit todo 2").get_by_label("Priority").select_option("high")
    await teacher.button("Save").click()
    await expect(todos).to_contain_text("2. order toner (high)")
    await expect(teacher.rows).to_have_count(3)


async def test_a_crowds_votes_show_in_one_message_and_after_a_restart(killable, teacher):
    await teacher.say('@poll new "Lunch?" soup salad')
    poll = teacher.row("📊")
    await poll.get_by_label("salad").check()
    vote = {"poll": await poll.locator("[type=hidden]").input_value(), "choice": "soup"}
    answer = {"reply_to": await poll.get_attribute("data-id"), "form_data": vote}
    voters = [await killable.connect(f"user-voter{number}") for number in range(30)]
    await asyncio.gather(*(voter.do("form_submission", answer) for voter in voters))
    await expect(poll.get_by_role("listitem")).to_have_text(["soup: 30", "salad: 0"])

    await killable.stop()
    await start_demo(killable)
    await teacher.button("Vote").click()
    await expect(poll.get_by_role("listitem")).to_have_text(["soup: 30", "salad: 1"])
    await expect(poll.get_by_role("status")).to_have_text("Accepted")
    await expect(teacher.rows).to_have_count(2)
    await teacher.say("@poll close")
    await expect(poll).to_contain_text("This form is closed.")
