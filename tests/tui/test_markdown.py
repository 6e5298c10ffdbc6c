import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rich.console import Console

from meadows.events.mentioning import find_mentions
from meadows.tui.markdown import Markdown

CONSOLE = Console()


def lines(content, width=40):
    return Markdown(content, CONSOLE, find_mentions(content)).lines(width)


@pytest.mark.parametrize(
    ("content", "shown"),
    [
        ("# Plan\n**a** _b_ `c*d*`\nnext\n\nlast", "Plan\na b c*d*\nnext\n\nlast"),
        ("- one\n  - " + "word " * 8 + "\n\n7. x\n9. y", "• one\n  • " + "word " * 6 + "word\n    word\n\n7. x\n9. y"),
        ("> a\n>\n> b", "│ a\n│\n│ b"),
        ("```py\nif a:\n\t**b**\n```", "if a:\n    **b**"),
        ("|a|n|\n|-|-:|\n|tea|10|\n|x|2|", "a     n\ntea  10\nx     2"),
        ("|a|b|\n|-|-|\n|" + "x" * 30 + "|" + "y" * 30 + "|", f"a: {'x' * 30}\nb: {'y' * 30}"),
        ("[bank](https://b.example) <https://c.d>", "bank (https://b.example) https://c.d"),
        ("![cat](https://b.example/c.png)", "cat (https://b.example/c.png)"),
        (r"2\*3\*4", "2*3*4"),
        ("a&#x202e;b\x1b[2J", "a\\u202eb\\x1b[2J"),
    ],
)
def test_how_it_is_shown(content, shown):
    assert "\n".join(line.plain.rstrip() for line in lines(content)) == shown


@pytest.mark.parametrize(
    "content",
    [
        "<b>x</b> <!-- y -->",
        "[red]x[/] :tada:",
        "[x](file:///etc/passwd)",
        "[a]: https://b.example",
        ">" * 150 + " deep",
    ],
)
def test_what_is_not_markdown_stays_as_it_was_written(content):
    assert [line.plain for line in lines(content, 200)] == [content]


@pytest.mark.parametrize("costly", ["[" * 501, "|a" * 40], ids=["brackets", "columns"])
def test_what_would_stall_the_parser_is_shown_as_written(costly):
    assert lines(f"**a**\n{costly}")[0].plain == "**a**"


def test_styles_and_mentions():
    [line] = lines("**a** *b* ~~c~~ @ADA `@ada`")
    styled = {segment.text: str(segment.style) for segment in line.render(CONSOLE) if segment.text.strip()}
    assert styled == {"a": "bold", "b": "italic", "c": "strike", "@ADA": "bold reverse", "@ada": "cyan"}


PIECES = [
    *"*_`>|-#[]()!\\\n\r\t a日\x1b\x9b\u202e",
    "```",
    "1. ",
    "- ",
    "&#27;",
    "&#10;",
    "|-|\n",
    "](https://a",
    "    ",
]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join), st.integers(8, 60))
def test_no_text_reaches_the_terminal_as_anything_but_text(content, width):
    for line in lines(content, width):
        assert line.plain.isprintable()
        assert not any(segment.style and segment.style.link for segment in line.render(CONSOLE))
