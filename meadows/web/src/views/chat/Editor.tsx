import type { Signal } from "@preact/signals";
import { useLayoutEffect, useRef } from "preact/hooks";
import { call } from "../../hub";
import type { Message } from "../../protocol";
import { editing } from "../../state/drafts";
import { focusComposer } from "../focus";
import { onSubmit, useAttempt } from "../parts/forms";
import { Problem } from "../parts/warnings";
import { isSendKey, useFittedHeight } from "./text-box";

/** Changes one of the user's messages in its place. The old text stands until the hub has taken the new. */
export function Editor({ message, text }: { message: Message; text: Signal<string> }) {
  const [box, attempt] = [useRef<HTMLTextAreaElement>(null), useAttempt()];
  useFittedHeight(box, text.value);
  useLayoutEffect(() => {
    box.current!.focus();
    box.current!.setSelectionRange(text.value.length, text.value.length);
  }, []);

  function finish() {
    if (editing.value?.id === message.id) editing.value = null;
    focusComposer();
  }

  const save = () =>
    attempt.run(async () => {
      const content = text.value.trimEnd().toWellFormed();
      if (!content) throw new Error("A message cannot be empty. To take it back, cancel and choose Remove.");
      if (content !== message.content) await call("edit_message", { message_id: message.id, content });
      finish();
    });

  function onKeyDown(event: KeyboardEvent) {
    if (event.isComposing) return;
    if (event.key === "Escape") finish();
    else if (isSendKey(event)) void save();
    else return;
    event.preventDefault();
  }

  return (
    <form class="editor" onSubmit={onSubmit(save)}>
      <div>
        <textarea
          ref={box}
          rows={1}
          dir="auto"
          aria-label="Edit your message"
          value={text.value}
          onInput={(event) => (text.value = event.currentTarget.value)}
          onKeyDown={onKeyDown}
        />
      </div>
      <Problem text={attempt.problem.value} />
      <div class="buttons">
        {text.value.startsWith("@") && <span class="muted small">An edit does not run a command again.</span>}
        <button type="button" class="button compact" onClick={finish}>
          Cancel
        </button>
        <button class="button compact primary">Save</button>
      </div>
    </form>
  );
}
