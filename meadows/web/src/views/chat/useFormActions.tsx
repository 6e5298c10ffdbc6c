// A form's `data-action` buttons, which post a message as the user.
import { useSignal } from "@preact/signals";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Message } from "../../protocol";
import { otherReadersOf } from "../../state/audience";
import { joinThen } from "../../state/conversation";
import { post } from "../../state/outbox";
import { watchRemovals } from "../../state/removals";
import { Confirm } from "../dialogs/Confirm";
import { dismiss, show } from "../parts/Overlay";

const actionAt = (event: Event) =>
  (event.target as Element).closest("[data-action]")?.getAttribute("data-action") ?? "";

/** The handler for a click, the listeners that go with it, and the line that says what a button will post. */
export function useFormActions(form: Message) {
  const action = useSignal("");
  const [line, touched] = [useRef<HTMLParagraphElement>(null), useRef(false)];

  function press(event: Event) {
    const text = actionAt(event);
    if (!text) return;
    const send = async () => joinThen(() => post({ groupId: form.group_id, content: text, to: otherReadersOf(form) }));
    // The user must have seen the text. The note shows one line of it, and only to a pointer that can hover.
    const fits = !text.includes("\n") && line.current!.scrollWidth <= line.current!.clientWidth;
    if (!touched.current && text === action.value && fits) void send();
    else show(<ConfirmAction form={form} text={text} send={send} />);
  }

  const preview = (event: Event) => (action.value = actionAt(event));
  const listeners = {
    onPointerDown: (event: PointerEvent) => (touched.current = event.pointerType !== "mouse"),
    onPointerOver: preview,
    onFocusIn: preview,
  };
  const note = (
    <p class="form-note one-line" ref={line} aria-live="polite">
      {action.value ? "Posts as you: " : "These buttons post a message as you."}
      {action.value && <code>{action.value}</code>}
    </p>
  );
  return { press, listeners, note };
}

/** The dialog shows text from the form, so it closes if the form is removed. */
function ConfirmAction({ form, text, send }: { form: Message; text: string; send: () => Promise<unknown> }) {
  useLayoutEffect(() => watchRemovals(() => [form], dismiss), []);
  return (
    <Confirm title="Post this as you?" action="Post" harmless work={send}>
      <code class="to-post">{text}</code>
    </Confirm>
  );
}
