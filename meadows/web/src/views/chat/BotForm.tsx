import { useSignal } from "@preact/signals";
import { CircleCheck, ExternalLink } from "lucide";
import { useEffect, useLayoutEffect, useRef } from "preact/hooks";
import { answersOf, renderForm } from "../../content/form-html";
import { isSafeLink } from "../../content/sanitize";
import { deliver, isRefusal, on, online, read, reasonOf } from "../../hub";
import { type Fields, type Message, answersIn, formHandling, newMessageId } from "../../protocol";
import { othersSeeing, whoSeesAnswer } from "../../state/audience";
import { timeline } from "../../state/conversation";
import { post } from "../../state/outbox";
import { watchRemovals } from "../../state/removals";
import { me } from "../../state/session";
import { Confirm } from "../dialogs/Confirm";
import { Problem, useAttempt } from "../parts/forms";
import { Icon } from "../parts/Icon";
import { Pairs } from "../parts/Labels";
import { dismiss, show } from "../parts/Overlay";

// Beyond this, a stream of forms could keep every reader's page busy.
const SHOWN_UNASKED_CHARS = 30_000;

interface Answer {
  id: string;
  fields: Fields;
}

export function BotForm({ message }: { message: Message }) {
  const { form, "hosted-form": url } = formHandling(message);
  const wanted = useSignal(false);
  if (typeof form === "string" && form.trim()) {
    if (form.length <= SHOWN_UNASKED_CHARS || wanted.value) return <InlineForm message={message} html={form} />;
    return (
      <button class="button compact large-form" onClick={() => (wanted.value = true)}>
        Show this large form
      </button>
    );
  }
  if (typeof url !== "string") return null;
  if (!isSafeLink(url)) return <Problem text="This form's address is not a web link, so it is not shown." />;
  return (
    <div class="bot-form hosted">
      <a class="button" href={url} target="_blank" rel="noopener noreferrer">
        <Icon of={ExternalLink} /> Open the form
      </a>
      <bdi class="muted small one-line">{url}</bdi>
    </div>
  );
}

function InlineForm({ message, html }: { message: Message; html: string }) {
  const [box, summary] = [useRef<HTMLDivElement>(null), useRef<HTMLDivElement>(null)];
  const [answer, reopened] = [useSignal<Answer | null>(null), useSignal(false)];
  const [hasActions, action] = [useSignal(false), useSignal("")];
  const [note, touched] = [useRef<HTMLParagraphElement>(null), useRef(false)];
  const [canBeAnswered, attempt] = [useSignal(false), useAttempt()];

  useLayoutEffect(() => {
    box.current!.replaceChildren(...renderForm(html));
    hasActions.value = !!box.current!.querySelector("[data-action]");
    canBeAnswered.value = !!box.current!.querySelector("input, select, textarea, button:not([type=button])");
  }, [html]);

  useEffect(() => {
    // Each connection asks again, because the answer may have been removed or lost in a restore meanwhile.
    if (online.value && canBeAnswered.value)
      ownAnswer(message, answer.value).then(
        (found) => (answer.value = found),
        () => {},
      );
  }, [online.value]);

  useEffect(() => on("message_removed", (frame) => frame.message_id === answer.value?.id && (answer.value = null)), []);

  function submit(event: SubmitEvent) {
    event.preventDefault();
    const given = answersOf(event.target as HTMLFormElement, event.submitter);
    void attempt.run(async () => {
      const id = newMessageId();
      try {
        await deliver("form_submission", { id, reply_to: message.id, form_data: given });
      } catch (problem) {
        // A removed form leaves the page, so this refusal is shown on its row instead.
        const entry = timeline.value.find(message.id);
        if (!entry || !isRefusal(problem, "form_closed")) throw problem;
        entry.notice.value = reasonOf(problem);
        return;
      }
      if (box.current?.contains(document.activeElement))
        summary.current?.closest("article")?.focus({ preventScroll: true });
      [answer.value, reopened.value] = [{ id, fields: given }, false];
    });
  }

  function act(event: Event) {
    const text = actionAt(event);
    if (!text) return;
    const send = async () => (
      post({ groupId: message.group_id, content: text, to: othersSeeing(message) }),
      timeline.value.showLatest()
    );
    // The user must have seen the text. The note shows one line of it, and only to a pointer that can hover.
    const wasShown = !touched.current && !text.includes("\n") && note.current!.scrollWidth <= note.current!.clientWidth;
    if (wasShown) return void send();
    show(<ConfirmAction form={message} text={text} send={send} />);
  }

  const preview = (event: Event) => (action.value = actionAt(event));
  const answered = answer.value && !reopened.value;
  return (
    <div class="bot-form" ref={summary} aria-busy={attempt.busy.value}>
      <div
        class="form-content"
        ref={box}
        hidden={!!answered && !hasActions.value}
        onSubmit={submit}
        onClick={act}
        onPointerDown={(event) => (touched.current = event.pointerType !== "mouse")}
        onPointerOver={preview}
        onFocusIn={preview}
      />
      {canBeAnswered.value && !answered && <p class="form-note">{whoSeesAnswer(message)}</p>}
      {hasActions.value && (
        <p class="form-note one-line" ref={note} aria-live="polite">
          {action.value ? "Posts as you: " : "These buttons post a message as you."}
          {action.value && <code>{action.value}</code>}
        </p>
      )}
      {attempt.busy.value && !online.value && (
        <p class="form-note one-line">Your answer will go out when the hub is back.</p>
      )}
      <Problem text={attempt.problem.value} />
      {answered && (
        <div class="answered">
          <p>
            <Icon of={CircleCheck} /> <span class="strong">Answered</span>
            {!hasActions.value && (
              <button class="link small" onClick={() => (reopened.value = true)}>
                Answer again
              </button>
            )}
          </p>
          <Pairs fields={answer.value!.fields} />
        </div>
      )}
    </div>
  );
}

/** The text is the form's, so it goes when the form does. */
function ConfirmAction({ form, text, send }: { form: Message; text: string; send: () => Promise<unknown> }) {
  useLayoutEffect(() => watchRemovals(() => [form], dismiss), []);
  return (
    <Confirm title="Post this as you?" action="Post" harmless work={send}>
      <code class="to-post">{text}</code>
    </Confirm>
  );
}

const actionAt = (event: Event) =>
  (event.target as Element).closest("[data-action]")?.getAttribute("data-action") ?? "";

/** Submissions are not in a page of history, but they are in the form's trace. */
async function ownAnswer(form: Message, known: Answer | null): Promise<Answer | null> {
  const { messages, has_more } = await read("fetch_trace", { message_id: form.id });
  const submission = messages.findLast(
    (each): each is Message =>
      !each.event &&
      each.type === "form_submission" &&
      !each.removed &&
      each.reply_to === form.id &&
      each.user_id === me.peek()?.user_id,
  );
  if (has_more && known) return known; // It may lie beyond the end of a trace that was cut short.
  return submission ? { id: submission.id, fields: answersIn(submission) } : null;
}
