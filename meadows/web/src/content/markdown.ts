import MarkdownIt from "markdown-it";
import type { Mention } from "../protocol";
import { drawMentions, withBounds, withoutBounds } from "./mentions";
import { TEXT_TAGS, isSafeLink, sanitize } from "./sanitize";
import { REMOVED_NOTE, clipped } from "./text";

const markdown = new MarkdownIt({ html: false, linkify: true, breaks: true });
const { escapeHtml } = markdown.utils;
const { normalizeLink } = markdown;

markdown.validateLink = isSafeLink;
markdown.normalizeLink = (url) => normalizeLink(withoutBounds(url));

// An image would tell its host who is reading, so it becomes a link.
markdown.renderer.rules.image = (tokens, at) => {
  const source = String(tokens[at]!.attrGet("src") ?? "");
  return `<a href="${escapeHtml(source)}">${escapeHtml(tokens[at]!.content || source)}</a>`;
};

// Tables align their cells with a style attribute, which the page's policy forbids.
markdown.core.ruler.push("align", ({ tokens }) => {
  for (const cell of tokens) {
    const style = cell.attrGet("style");
    if (style) cell.attrs = [["align", String(style).replace("text-align:", "")]];
  }
});

export function renderMarkdown(content: string, mentions: Mention[], ownHandle: string): DocumentFragment {
  const source = mentions.length ? withBounds(content, mentions) : content;
  const fragment = sanitize(markdown.render(source), TEXT_TAGS, "href align start");
  if (mentions.length) drawMentions(fragment, ownHandle);
  return fragment;
}

const textOf = (token: { type: string; content: string }) => (token.type.endsWith("break") ? " " : token.content);

/** Returns the words on one line, without their Markdown. */
export function plainText(content: string): string {
  const words = markdown.parse(content, {}).map((block) => block.children?.map(textOf).join("") ?? block.content);
  return words.join(" ").replace(/\s+/g, " ").trim() || content;
}

/** More of the text is parsed than is shown, since Markdown and links' addresses take up some of it. */
export const excerpt = (message: { content: string; removed?: boolean }, length: number): string =>
  message.removed ? REMOVED_NOTE : clipped(plainText(clipped(message.content, 5 * length)), length);
