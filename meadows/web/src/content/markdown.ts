import MarkdownIt from "markdown-it";
import { MENTION, sameHandle } from "./mentions";
import { TEXT_TAGS, isSafeLink, sanitize } from "./sanitize";

const markdown = new MarkdownIt({ html: false, linkify: true, breaks: true });
const { escapeHtml } = markdown.utils;

markdown.validateLink = isSafeLink;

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

export function renderMarkdown(content: string, ownHandle: string): DocumentFragment {
  const fragment = sanitize(markdown.render(content), TEXT_TAGS, ["href", "align", "start"]);
  if (content.includes("@")) markMentions(fragment, ownHandle);
  return fragment;
}

function markMentions(root: DocumentFragment, ownHandle: string): void {
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  const texts: Text[] = [];
  while (walker.nextNode()) texts.push(walker.currentNode as Text);
  for (const text of texts.filter((each) => each.data.includes("@") && !each.parentElement?.closest("a, code"))) {
    const parts = document.createDocumentFragment();
    text.data.split(MENTION).forEach((part, at) => parts.append(at % 2 ? mention(part, ownHandle) : part));
    text.replaceWith(parts);
  }
}

function mention(name: string, ownHandle: string): HTMLElement {
  const className = sameHandle(name, ownHandle) ? "mention mention-me" : "mention";
  return Object.assign(document.createElement("span"), { className, textContent: `@${name}` });
}
