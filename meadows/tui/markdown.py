"""Markdown as lines of styled text, read as the page reads it: no HTML, and a line break stays one.

Rich's own renderer would drop what looks like HTML, and hide where a link leads behind an escape sequence. Text is made
printable after parsing, because an entity such as `&#x202e;` only then becomes a character.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode as Node
from rich.console import Console
from rich.text import Text

from meadows.protocol.mentions import Mention
from meadows.protocol.text import printable

_DEEPEST = 20
_MOST_BRACKETS, _MOST_COLUMNS = 500, 30
"""Far more of either takes the parser seconds, during which no key would work."""
_NARROWEST = 6
_CODE = "cyan"
_STYLES = {"strong": "bold", "em": "italic", "s": "strike"}
_BOUND = "\ufdd0"
"""Unicode keeps it for a program's own use. It carries each end of a mention through the parser."""
_SAFE_LINK = re.compile(r"https?://|mailto:", re.IGNORECASE)


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return bool(_SAFE_LINK.match(url))

    def normalizeLink(self, url: str) -> str:
        return super().normalizeLink(url.replace(_BOUND, ""))


# A reference's definition would vanish from the text.
_parser = _Parser("js-default", {"maxNesting": 2 * _DEEPEST}).disable("reference")


class Markdown:
    def __init__(self, content: str, console: Console, highlighted: Sequence[Mention] = ()) -> None:
        bounds = [0, *(at for each in highlighted for at in (each.start, each.end)), len(content)]
        content = _BOUND.join(content[start:end].replace(_BOUND, "\ufffd") for start, end in pairwise(bounds))
        self._source = re.split(r"\r\n?|\n", content)
        self._console = console

    def lines(self, width: int) -> list[Text]:
        content = "\n".join(self._source)
        if content.count("[") > _MOST_BRACKETS or any(line.count("|") > _MOST_COLUMNS + 1 for line in self._source):
            return self._verbatim(content, width, "")
        tokens = _parser.parse(content)
        if any(each.level > _DEEPEST for token in tokens for each in (token, *(token.children or ()))):
            return self._verbatim(content, width, "")  # The parser leaves out what is nested too deep.
        return self._blocks(Node(tokens).children, width)

    def _blocks(self, nodes: Sequence[Node], width: int) -> list[Text]:
        """They are parted by an empty line only where they were written so."""
        lines: list[Text] = []
        for node in nodes:
            if lines and node.map and not self._source[node.map[0] - 1].strip(" \t>"):
                lines.append(Text())
            lines += self._block(node, max(width, _NARROWEST))
        return lines

    def _block(self, node: Node, width: int) -> list[Text]:
        match node.type:
            case "fence" | "code_block":
                return self._verbatim(node.content.removesuffix("\n"), width, _CODE)
            case "blockquote":
                return [
                    Text.assemble(("│ ", "dim"), line) for line in self._blocks(node.children, width - 2) or [Text()]
                ]
            case "bullet_list" | "ordered_list":
                return list(self._items(node, width))
            case "table":
                return self._table(node, width)
            case "hr":
                return [Text("─" * min(width, 20), "dim")]
        return list(self._inline(node, "bold underline" if node.type == "heading" else "").wrap(self._console, width))

    def _verbatim(self, content: str, width: int, style: str) -> list[Text]:
        lines = (_words(line, style) for line in content.split("\n"))
        return [part for line in lines for part in line.wrap(self._console, width)]

    def _items(self, node: Node, width: int) -> Iterator[Text]:
        """Each item keeps the number that it was written with."""
        for item in node.children:
            marker = f"{item.info}{item.markup} " if node.type == "ordered_list" else "• "
            for line in self._blocks(item.children, width - len(marker)) or [Text()]:
                yield Text.assemble(marker, line)
                marker = " " * len(marker)

    def _table(self, node: Node, width: int) -> list[Text]:
        """One that is too wide is shown a row at a time, with each cell after its heading."""
        head, *body = (row for part in node.children for row in part.children)
        rows = [[self._inline(cell, "bold" if row is head else "") for cell in row.children] for row in (head, *body)]
        widths = [max(cell.cell_len for cell in column) for column in zip(*rows, strict=True)]
        if sum(widths) + 2 * (len(widths) - 1) > width and body:
            lines = []
            for heading in rows[0]:
                heading.truncate(max(width // 2, _NARROWEST), overflow="ellipsis")
            for row in rows[1:]:
                pairs = zip(rows[0], row, strict=True)
                lines += [*(Text(": ").join(filter(None, pair)) for pair in pairs if pair[1]), Text()]
            lines.pop()
        else:
            for row in rows:
                for cell, column, room in zip(row, head.children, widths, strict=True):
                    cell.align("right" if "right" in str(column.attrs.get("style")) else "left", room)
            lines = [Text("  ").join(row) for row in rows]
        return [part for line in lines for part in line.wrap(self._console, width)]

    def _inline(self, parent: Node, style: str = "") -> Text:
        text = Text()
        for node in parent.children:
            match node.type:
                case "softbreak" | "hardbreak":
                    text.append("\n")
                case "code_inline":
                    text.append(_words(node.content, _CODE))
                case "link" | "image":
                    text.append(self._link(node))
                case "text" | "text_special":
                    text.append(_words(node.content))
                case _:
                    text.append(self._inline(node, _STYLES.get(node.type, "")))
        text.stylize_before(style)
        return text

    def _link(self, node: Node) -> Text:
        """Where it leads is always written out, whatever its text claims."""
        address, text = printable(str(node.attrs.get("href") or node.attrs.get("src") or "")), self._inline(node)
        if not address:
            return text
        if text.plain in ("", address, address.removeprefix("mailto:")):
            return Text(text.plain or address, "underline")
        return Text.assemble(text, " (", (address, "underline"), ")")


def _words(content: str, style: str = "") -> Text:
    parts = printable(content.expandtabs(4)).split(_BOUND)
    return Text.assemble(*((part, "bold reverse" if at % 2 else "") for at, part in enumerate(parts)), style=style)
