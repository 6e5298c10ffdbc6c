"""Text as people type it."""

import re

import pytest

from meadows.events.mentioning import find_mentions

WIDE_AT, HEART, SELECTOR = "\uff20", "\u2764", "\ufe0f"


@pytest.mark.parametrize(
    ("content", "handles"),
    [
        ("@ada, (@bob) @c.d. @e-f- @नमस्ते", ["ada", "bob", "c.d", "e-f", "नमस्ते"]),
        (f"_@ada_ **@bob** __@eve__ {WIDE_AT}dan {HEART}{SELECTOR}@fay", ["ada", "bob", "eve", "dan", "fay"]),
        (
            "请@all注意 @小明你好 @bobさん @太郎 @bob太郎です @x_ @all-hands",
            ["all", "小明", "bob", "太郎", "bob太郎", "x_", "all-hands"],
        ),
        ("שלום @דנה!", ["דנה"]),
        ("a@b.org a_@b.org e\u0301@b.org @@c \\@d @ @.", []),
        ("`@a` ``x ` @b`` ```@c``` `x\n@d` @e", ["e"]),
        ("a ` alone @a\n\n@b ` again", ["a", "b"]),
        ("\\`@a\\` \\\\@b", ["a", "b"]),
        ("```py\n@a\n\n@b\n```\n@c\n~~~\n@d", ["c"]),
        ("> ```\n> @a\n> ```\n@b\n\n    @c\n    @d\n@e", ["b", "e"]),
        ("[@a](https://x.org/?@b) https://x.org/?q=@c x.org/#@d <mailto:?to=@e> /@f [@g]", ["g"]),
        ("看https://x.org\uff0c@a", ["a"]),
    ],
)
def test_the_grammar(content, handles):
    found = find_mentions(content, {"小明", "bob太郎", "x_"}.__contains__)
    assert [each.handle for each in found] == [content[each.start + 1 : each.end] for each in found] == handles


@pytest.mark.parametrize(
    ("content", "is_everyone"),
    [("`@all`", False), ("https://x.org/?to=@all", False), ("请@all注意", True), ("_@Everyone_", True)],
)
async def test_everyone_goes_by_the_grammar(local, content, is_everyone):
    ada = await local.connect("user-ada", "mention-all")
    assert (await ada.ask("message", {"content": content}, "message"))["is_everyone"] is is_everyone


@pytest.mark.parametrize(
    ("content", "command", "raw_args"),
    [
        ("@café,ping", "ping", []),
        (f"{WIDE_AT}café ping", "ping", []),
        ("@CAFE\u0301 the\u0301 now", "thé", ["now"]),
        ("@café你好", "你好", []),
        ("@café run\n  a\n  b", "run", ["  a\n  b"]),
    ],
)
async def test_a_command_as_it_is_typed(local, content, command, raw_args):
    bot, ada = await local.connect("bot-café"), await local.connect("user-ada")
    await bot.do("register_bot")
    for text in ("@café's idea", "`@café ping`", content):
        await ada.do("message", {"content": text})
    heard = await bot.next("bot_command")
    assert (heard["content"], heard["command"], heard["raw_args"]) == (content, command, raw_args)


async def test_mentions_follow_edits_and_go_with_the_text(local):
    ada = await local.connect("user-ada", "moderate", "mention-all")
    sent = await ada.ask("message", {"content": "😀 @first"}, "message")
    assert sent["mentions"] == [{"handle": "first", "start": 2, "end": 8}]
    about = {"message_id": sent["id"]}

    async def served():
        page = await ada.ask("fetch_messages", {"message_ids": [sent["id"]]}, "fetch_messages_result")
        return page["messages"][0]

    edit = await ada.ask("edit_message", {**about, "content": "@second @all"}, "message_edited")
    assert [each["handle"] for each in edit["mentions"]] == ["second", "all"]
    assert ((await served())["mentions"], (await served())["is_everyone"]) == (edit["mentions"], False)
    await ada.do("remove_message", about)
    assert "mentions" not in await served()
    await ada.do("erase", about)
    stored = b"".join(path.read_bytes() for path in local.directory.rglob("*") if path.is_file())
    assert b"first" not in stored
    assert b"second" not in stored


async def test_an_emoji_is_one_reaction_with_or_without_its_selector(local):
    ada = await local.connect("user-ada")
    about = {"target_message_id": (await ada.do("message", {"content": "hi"}))["id"]}
    flag = f"\U0001f3f3{SELECTOR}\u200d\U0001f308"
    for emoji in (HEART + SELECTOR, "👍", f"1{SELECTOR}\u20e3", flag, "\u261d\U0001f3fd", "+1"):
        added = await ada.ask("add_reaction", {**about, "emoji": emoji.replace(SELECTOR, "")}, "reaction_added")
        assert added["emoji"] == emoji
        assert (await ada.do("add_reaction", {**about, "emoji": emoji + SELECTOR}))["removed"]


async def test_an_older_log_has_mentions_and_one_spelling_of_an_emoji(site):
    site.directory.mkdir()
    (site.directory / "general.jsonl").write_text(
        '{"id": "q", "user_id": "user-ada", "content": "_@bob_ and `@eve`"}\n'
        + "".join(
            f'{{"type": "reaction", "user_id": "{who}", "content": "", "emoji": "{emoji}", "target_message_id": "q"}}\n'
            for who, emoji in (("user-ada", HEART + SELECTOR), ("user-bob", HEART + SELECTOR), ("user-bob", HEART))
        ),
        encoding="utf-8",
    )
    bob = await (await site.start()).connect("user-bob")
    said, *reactions = (await bob.ask("fetch_history", {}, "fetch_history_result"))["messages"]
    assert said["mentions"] == [{"handle": "bob", "start": 1, "end": 5}]
    assert (await bob.do("fetch_unread"))["groups"][0]["mentions"] == [said["seq"]]
    assert [each["emoji"] for each in reactions] == [HEART + SELECTOR] * 2
    assert (await bob.do("add_reaction", {"target_message_id": "q", "emoji": HEART + SELECTOR}))["removed"]


async def test_a_group_keeps_any_name_and_gets_a_plain_id(local):
    ada = await local.connect("user-ada")
    asked = [
        {"group_id": "Français"},
        {"group_id": "日本語"},
        {"name": "中文"},
        {"name": "../C++"},
        {"name": "Period 3"},
    ]
    made = [await ada.ask("create_group", each, "group_created") for each in asked]
    assert [each["name"] for each in made] == ["Français", "日本語", "中文", "../C++", "Period 3"]
    assert [re.sub("[0-9a-f]{8}", "*", each["id"]) for each in made] == [
        "francais",
        "group-*",
        "group-*",
        "c-*",
        "period-3",
    ]
    for name in ("FRANC\u0327AIS", "日本語"):
        assert (await ada.call("create_group", {"name": name}))["code"] == "group_exists"
    assert (await ada.call("create_group", {"name": " "}))["code"] == "invalid_group_id"
