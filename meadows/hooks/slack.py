"""The body of Slack's incoming webhooks: `text`, blocks and attachments."""

from collections.abc import Iterator

from meadows.hooks.markdown import bold, code, code_block, escaped, line, link, links, quoted
from meadows.hooks.mrkdwn import emoji, to_markdown, unescaped
from meadows.hooks.summary import Summary, joined
from meadows.hooks.values import Value

_COLOURS = {"good": "🟢", "warning": "🟡", "danger": "🔴"}


def summarise(body: Value) -> Summary | None:
    content = joined(_paragraphs(body), "\n\n")
    return Summary("slack", content) if content.strip() else None


def _paragraphs(body: Value) -> Iterator[str]:
    """Beside blocks, `text` is only what a notification shows."""
    text = body["text"].text
    yield _blocks(body) or (escaped(text.strip()) if body["mrkdwn"].raw is False else to_markdown(text))
    for attachment in body["attachments"].items():
        yield joined(_attachment(attachment)) or escaped(unescaped(attachment["fallback"].text.strip()))


def _attachment(attachment: Value) -> Iterator[str]:
    yield to_markdown(attachment["pretext"].text)
    yield link(attachment["author_name"].text, attachment["author_link"].text)
    if title := bold(link(unescaped(attachment["title"].text), attachment["title_link"].text)):
        yield joined([_COLOURS.get(attachment["color"].text, ""), title], " ")
    yield to_markdown(attachment["text"].text)
    yield _blocks(attachment)
    for field in attachment["fields"].items():
        name, value = line(unescaped(field["title"].text)), to_markdown(field["value"].text)
        yield joined([name and bold(f"{name}:"), value], "\n" if "\n" in value else " ")
    buttons = ((each["text"].text, each["url"].text) for each in attachment["actions"].items())
    yield links(("Image", attachment["image_url"].text), *buttons)
    yield to_markdown(attachment["footer"].text)


def _blocks(holder: Value) -> str:
    return joined((joined(_block(each)) for each in holder["blocks"].items()), "\n\n")


def _block(block: Value) -> Iterator[str]:
    match block["type"].text:
        case "header":
            yield bold(line(block["text"]["text"].text))
        case "section":
            yield from map(_element, [block["text"], *block["fields"].items(), block["accessory"]])
        case "context" | "actions":
            yield joined(map(_element, block["elements"].items()), " · ")
        case "image":
            yield _element(block)
        case "markdown":
            yield block["text"].text.strip()
        case "rich_text":
            yield joined(map(_rich_part, block["elements"].items()), "\n\n")


def _element(element: Value) -> str:
    match element["type"].text:
        case "mrkdwn":
            return to_markdown(element["text"].text)
        case "plain_text":
            return escaped(element["text"].text.strip())
        case "button":
            return links((element["text"]["text"].text, element["url"].text))
        case "image":
            return links((element["alt_text"].text or "Image", element["image_url"].text))
    return ""


def _rich_part(part: Value) -> str:
    match part["type"].text:
        case "rich_text_list":
            bullet = "1." if part["style"].text == "ordered" else "-"
            return joined(f"{bullet} {_rich_run(each)}" for each in part["elements"].items())
        case "rich_text_preformatted":
            return code_block(joined((each["text"].text or each["url"].text for each in part["elements"].items()), ""))
        case "rich_text_quote":
            return quoted(_rich_run(part))
    return _rich_run(part)


def _rich_run(part: Value) -> str:
    return joined(map(_rich_span, part["elements"].items(1_000)), "").strip()


def _rich_span(span: Value) -> str:
    text, style = span["text"].text, span["style"]
    match span["type"].text:
        case "link":
            return link(text, span["url"].text)
        case "emoji":
            return escaped(emoji(span["name"].text[:40]))
        case "user" | "channel" | "broadcast" | "date":
            return line(span["fallback"].text or span["user_id"].text or span["channel_id"].text or span["range"].text)
    if not (core := text.strip()):
        return text
    marked = code(core, 2_000) if style["code"] else escaped(core)
    for name, mark in (("italic", "*"), ("bold", "**"), ("strike", "~~")):
        marked = f"{mark}{marked}{mark}" if style[name] else marked
    return text.replace(core, marked, 1)  # Markdown wants the spaces outside the marks.
