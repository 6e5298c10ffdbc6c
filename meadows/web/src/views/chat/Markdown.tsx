import { useSignal } from "@preact/signals";
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { renderMarkdown } from "../../content/markdown";
import { type Message, handleOf } from "../../protocol";
import { me } from "../../state/session";

const FOLD_CHARS = 2_500;
const FOLD_LINES = 30;

/** A long message is folded, and costs no more than its beginning until it is opened. */
export function Markdown({ content, mentions, whole }: Pick<Message, "content" | "mentions"> & { whole?: boolean }) {
  const [box, opened] = [useRef<HTMLDivElement>(null), useSignal(false)];
  const beginning = useMemo(() => content.slice(0, FOLD_CHARS).split("\n", FOLD_LINES).join("\n"), [content]);
  const isLong = !whole && beginning.length < content.trimEnd().length;
  const shown = whole || opened.value ? content : beginning;
  useLayoutEffect(
    () => box.current!.replaceChildren(renderMarkdown(shown, mentions ?? [], handleOf(me.peek()!.user_id))),
    [shown, mentions?.length],
  );
  return (
    <>
      <div class={isLong && !opened.value ? "markdown folded" : "markdown"} dir="auto" ref={box} />
      {isLong && (
        <button class="link small" aria-expanded={opened.value} onClick={() => (opened.value = !opened.value)}>
          {opened.value ? "Show less" : "Show all"}
        </button>
      )}
    </>
  );
}
