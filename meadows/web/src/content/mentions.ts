// The hub finds the mentions. Here they are only drawn.
import type { Mention } from "../protocol";
import { sameHandle } from "./names";

// Unicode keeps these two for a program's own use. They carry a mention's bounds through the Markdown parser.
const BOUNDS = /[\ufdd0\ufdd1]/g;
const BOUNDED = /\ufdd0([^\ufdd0\ufdd1]*)\ufdd1/;

export const withoutBounds = (text: string): string => text.replace(BOUNDS, "");

export function withBounds(content: string, mentions: Mention[]): string {
  const characters = [...content.replace(BOUNDS, "\ufffd")];
  for (const { start, end } of mentions.filter((each) => each.end <= characters.length)) {
    characters[start] = `\ufdd0${characters[start]}`;
    characters[end - 1] += "\ufdd1";
  }
  return characters.join("");
}

export function drawMentions(root: DocumentFragment, ownHandle: string): void {
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  const texts: Text[] = [];
  while (walker.nextNode()) texts.push(walker.currentNode as Text);
  for (const text of texts) {
    const parts = text.data.split(BOUNDED).map((part, at) => (at % 2 ? drawn(part, ownHandle) : withoutBounds(part)));
    text.replaceWith(...parts);
  }
}

/** In a `bdi` it takes its direction from the handle, so the at sign stays in front amid Hebrew or Arabic. */
function drawn(written: string, ownHandle: string): HTMLElement {
  const className = sameHandle(written.slice(1), ownHandle) ? "mention mention-me" : "mention";
  return Object.assign(document.createElement("bdi"), { className, textContent: written });
}
