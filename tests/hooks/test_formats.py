import copy
from pathlib import Path

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from meadows.hooks import parse_body, summarise
from meadows.hooks.markdown import code, escaped, link
from meadows.protocol import Refusal, limits

CASES = {
    f"{path.stem}: {name}": {"format": path.stem, **case}
    for path in sorted((Path(__file__).parents[2] / "fixtures" / "hooks").glob("*.yaml"))
    for name, case in yaml.safe_load(path.read_text("utf-8")).items()
}
FORM = "application/x-www-form-urlencoded"
MULTIPART = (
    b'--b\r\nContent-Disposition: form-data; name="text"\r\n\r\ncaf\xc3\xa9\r\n'
    b'--b\r\nContent-Disposition: form-data; name="log"; filename="a.bin"\r\n\r\n\xff\r\n--b--\r\n'
)
markup = st.lists(st.sampled_from([*"\\`*_[]()<>!~|&#-+=:.1a \n", "&amp;", "```", "    ", "<b>"])).map("".join)
scalars = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | markup
parser = MarkdownIt("js-default")


def summary_of(case, body):
    return summarise(body, {"X-GitHub-Event": case["event"]} if "event" in case else {})


def rendered(markdown):
    """The kinds of token that it has, and its text with no white space."""
    tokens = [each for token in parser.parse(markdown) for each in token.children or [token]]
    kinds = {each.type for each in tokens} - {"paragraph_open", "paragraph_close", "softbreak", "hardbreak", "text"}
    return kinds, "".join("".join(each.content for each in tokens).split())


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_a_body_reads_as_its_fixture_says(case):
    assert summary_of(case, case["body"])[:2] == (case["format"], case["content"])


@settings(max_examples=200)
@given(markup.map(str.strip).filter(bool))
def test_a_senders_text_stays_text(text):
    bare = "".join(text.split())
    assert rendered(escaped(text)) == (set(), bare)
    assert rendered("a " + code(text)) == ({"code_inline"}, "a" + bare)
    assert rendered(link(text, f"https://a.example/{text}")) == ({"link_open", "link_close"}, bare)


@settings(max_examples=200)
@given(st.sampled_from(list(CASES.values())), st.data())
def test_any_field_may_be_of_any_kind(case, data):
    holder, key = (root := [copy.deepcopy(case["body"])]), 0
    while isinstance(child := holder[key], (dict, list)) and child and data.draw(st.integers(0, 5)):
        holder, key = child, data.draw(st.sampled_from(list(child) if isinstance(child, dict) else range(len(child))))
    holder[key] = data.draw(scalars | st.lists(scalars) | st.dictionaries(markup, scalars))
    assert summary_of(case, root[0]).content.strip()


@pytest.mark.parametrize("piece", ["*a ", "_a ", "<a", "`", ":a", "http://", "http://.", "[", "\n", "> \n", "*_~a"])
def test_a_huge_text_fits_a_message(piece):
    text = piece * 200_000 + "a"
    for body in (text, {"text": text}, {"attachments": [{"text": text, "fields": [{"value": text}] * 500}] * 500}):
        assert 0 < len(summarise(body, {}).content) < limits.CONTENT_CHARS


@pytest.mark.parametrize(
    ("data", "content_type", "body"),
    [
        (b'\xef\xbb\xbf {"a": 1}', FORM, {"a": 1}),
        (b"[1, 2]", "", [1, 2]),
        (b"payload=%7B%22text%22%3A%22a+b%22%7D", FORM, {"text": "a b"}),
        (b'payload={"text": "a"}', "application/json", {"text": "a"}),
        (b"a=1&a=2&b=caf%C3%A9&c=", FORM, {"a": ["1", "2"], "b": "café", "c": ""}),
        (b"[ci] done, x=1", FORM, "[ci] done, x=1"),
        (b"x=1", "text/plain", "x=1"),
        (b"x=1", "text/markdown", "x=1"),
        (b"3.10", FORM, "3.10"),
        (b"{web1} is down", "text/plain", "{web1} is down"),
        (b'{"a": 1}', "text/plain", {"a": 1}),
        (b"x=1", FORM, {"x": "1"}),
        (b"text=disk full", FORM, {"text": "disk full"}),
        (b"host=web 1&state=disk full", FORM, {"host": "web 1", "state": "disk full"}),
        (b"cpu=95%ee on web1, a+b & c", FORM, "cpu=95%ee on web1, a+b & c"),
        (b"status=ok\nhost=web1", "", "status=ok\nhost=web1"),
        (b"https://ci.example/run?id=7&tab=log", FORM, "https://ci.example/run?id=7&tab=log"),
        (b"caf\xe9", "text/plain; charset=ISO-8859-1", "café"),
        (b"b=caf%E9", f"{FORM}; charset=windows-1252", {"b": "café"}),
        (MULTIPART, "multipart/form-data; boundary=b", {"text": "café", "log": "a.bin"}),
    ],
)
def test_bodies(data, content_type, body):
    assert parse_body(data, content_type) == body


@pytest.mark.parametrize(
    ("data", "refusal"),
    [
        (b" ", "content_required"),
        (b'{"text": ', "invalid_json"),
        (b"payload=%7Bx", "invalid_json"),
        (b"\xff", "invalid_body"),
        (b"a=%ff", "invalid_body"),
        (b"a=1&" * 2_000, "invalid_body"),
        (b'{"a":' * 100_000, "too_deep"),
    ],
    ids=range(7),
)
def test_bodies_that_cannot_be_read(data, refusal):
    with pytest.raises(Refusal) as raised:
        parse_body(data, FORM)
    assert raised.value.code == refusal
