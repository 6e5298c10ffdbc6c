import { useSignal } from "@preact/signals";
import { Lock, Reply, SendHorizontal, Smile, X } from "lucide";
import { useLayoutEffect, useRef } from "preact/hooks";
import { excerpt } from "../../content/markdown";
import { clipped } from "../../content/text";
import { CONTENT_CHARS, type Group, authorOf } from "../../protocol";
import { youAnd } from "../../state/audience";
import { showLatest } from "../../state/conversation";
import { placeName } from "../../state/directory";
import { draftFor, focusRequests } from "../../state/drafts";
import { post } from "../../state/outbox";
import { announceTyping, typists } from "../../state/typing";
import { AddRecipient } from "../dialogs/choosing";
import { touchOnly } from "../focus";
import { onSubmit } from "../parts/forms";
import { Icon, IconButton } from "../parts/Icon";
import { show } from "../parts/Overlay";
import { Problem } from "../parts/warnings";
import { EmojiPicker } from "./EmojiPicker";
import { isSendKey, useFittedHeight } from "./text-box";
import { useCompletions } from "./useCompletions";

export function Composer({ group }: { group: Group }) {
  const { text, replyingTo, to } = draftFor(group.id);
  const box = useRef<HTMLTextAreaElement>(null);
  const [problem, beforeCursor] = [useSignal(""), useSignal("")];
  const completions = useCompletions(group, beforeCursor, (start, chosen) =>
    insert(`${chosen} `, start, beforeCursor.value.length),
  );

  // On a phone, focusing unasked would put the keyboard over the messages.
  const requestsAtStart = useRef(focusRequests.peek()).current;
  useLayoutEffect(() => {
    if (!touchOnly.matches || focusRequests.value > requestsAtStart) box.current!.focus();
  }, [focusRequests.value]);

  useFittedHeight(box, text.value);

  function changed() {
    text.value = box.current!.value;
    beforeCursor.value = text.value.slice(0, box.current!.selectionStart);
    problem.value = "";
  }

  function insert(piece: string, start = box.current!.selectionStart, end = box.current!.selectionEnd) {
    box.current!.focus();
    box.current!.setRangeText(piece, start, end, "end");
    changed();
  }

  /** Suggestions are for the word that was being typed, so they go when the cursor leaves it. */
  function isStillAtWord(): boolean {
    const { selectionStart, selectionEnd } = box.current!;
    if (selectionStart !== beforeCursor.value.length || selectionEnd !== selectionStart) beforeCursor.value = "";
    return beforeCursor.value !== "";
  }

  function submit() {
    const content = text.value.trimEnd();
    if (content.length > CONTENT_CHARS && [...content].length > CONTENT_CHARS) {
      problem.value = `A message may hold ${CONTENT_CHARS.toLocaleString()} characters. Split this one up.`;
    } else if (content) {
      // The recipients stay, or the next line of a private exchange would go to everyone.
      post({ groupId: group.id, content: content.toWellFormed(), quotedId: replyingTo.value?.id, to: to.value });
      [text.value, beforeCursor.value, replyingTo.value] = ["", "", null];
      showLatest();
    }
  }

  function onKeyDown(event: KeyboardEvent) {
    if (event.isComposing) return;
    if (isStillAtWord() && completions.handles(event)) return event.preventDefault();
    if (event.key === "Escape") replyingTo.value = null;
    else if (event.key === "ArrowUp" && !text.value)
      document.querySelector<HTMLElement>(".rows > [data-id][tabindex='0']")?.focus();
    else if (isSendKey(event)) submit();
    else return;
    event.preventDefault();
  }

  return (
    <form class="composer" onSubmit={onSubmit(submit)}>
      {completions.list}
      <Problem text={problem.value} />
      <div class={to.value ? "composer-box private" : "composer-box"}>
        {to.value && (
          <div class="recipients">
            <Icon of={Lock} />
            <span>Only {youAnd(to.value)} will see this</span>
            <IconButton icon={X} label="Write to the whole group" onClick={() => (to.value = undefined)} />
          </div>
        )}
        {replyingTo.value && (
          <div class="replying">
            <Icon of={Reply} />
            <span class="one-line">
              Replying to <bdi class="strong">{authorOf(replyingTo.value)}</bdi>{" "}
              <bdi>{excerpt(replyingTo.value, 200)}</bdi>
            </span>
            <IconButton icon={X} label="Cancel the reply" onClick={() => (replyingTo.value = null)} />
          </div>
        )}
        <div class="composer-row">
          <textarea
            id="composer"
            ref={box}
            rows={1}
            dir="auto"
            value={text.value}
            aria-label={`Message ${placeName(group.id)}`}
            placeholder={to.value ? "Private message" : `Message ${clipped(placeName(group.id), 32)}`}
            {...completions.attributes}
            onInput={() => (changed(), text.value && !to.value && announceTyping(group.id))}
            onKeyDown={onKeyDown}
            onKeyUp={(event) => event.isComposing || isStillAtWord()}
            onClick={changed}
            onBlur={() => (beforeCursor.value = "")}
          />
          {!group.direct && (
            <IconButton icon={Lock} label="Write privately" onClick={() => show(<AddRecipient group={group} />)} />
          )}
          <IconButton
            icon={Smile}
            label="Insert an emoji"
            onClick={(button) => show(<EmojiPicker anchor={button} onPick={insert} />)}
          />
          <button class="icon-button send" aria-label="Send" title="Send" disabled={!text.value.trim()}>
            <Icon of={SendHorizontal} />
          </button>
        </div>
      </div>
      <div class="under-composer">
        <Typing groupId={group.id} />
        <span class="roomy">Markdown works. Shift+Enter starts a new line.</span>
      </div>
    </form>
  );
}

function Typing({ groupId }: { groupId: string }) {
  const names = typists.value.filter((typist) => typist.group_id === groupId).map((typist) => typist.username);
  const who = names.length > 2 ? "Several people" : names.join(" and ");
  return <span class="typing one-line">{who && `${who} ${names.length > 1 ? "are" : "is"} typing…`}</span>;
}
