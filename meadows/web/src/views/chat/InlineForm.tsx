import { useComputed, useSignal } from "@preact/signals";
import { useLayoutEffect, useRef } from "preact/hooks";
import * as controls from "../../content/form-fields";
import { renderForm } from "../../content/form-html";
import { redraw } from "../../content/redrawing";
import type { Message } from "../../protocol";
import { forgetTyped, noteTyped, sendAnswer, typedInto, unsentAnswers } from "../../state/answers";
import { whoSeesAnswer } from "../../state/audience";
import { isMember, joinThen } from "../../state/conversation";
import { AnswerState, errorsIn, stageOf } from "./AnswerState";
import { useFormActions } from "./useFormActions";

/** These are learnt by drawing the form. `looseErrors` are those that have no field to stand beside. */
const NO_FACTS = {
  hasActions: false,
  buttons: 0,
  canBeAnswered: false,
  hidden: [] as string[],
  looseErrors: [] as string[],
};
const BUTTONS = "button, [type=submit], [type=button], [type=reset]";
const SUBMITTING = "input[type=submit], button:not([type=button], [type=reset])";

export function InlineForm({ message, html }: { message: Message; html: string }) {
  const box = useRef<HTMLDivElement>(null);
  const facts = useSignal(NO_FACTS);
  const reopenedAt = useSignal("");
  const actions = useFormActions(message);
  const outgoing = useComputed(() => unsentAnswers.value.get(message.id)).value;
  const { answer, closed } = message;
  const { hasActions, buttons, canBeAnswered, hidden, looseErrors } = facts.value;

  const stage = stageOf(message, outgoing);
  const isSettled = stage === "sent" || stage === "accepted";
  const isReopened = isSettled && reopenedAt.value === answer!.id;
  // A form with several buttons, or one that its sender keeps changing, is used again and again.
  const staysOpen = hasActions || buttons > 1 || !!message.edited_at;
  const isFolded = isSettled && !staysOpen && (closed || (!isReopened && !typedInto(message).size));
  const kept = outgoing?.fields ?? (isSettled && staysOpen ? undefined : answer?.response);
  const errors = stage === "refused" ? errorsIn(answer) : {};

  useLayoutEffect(() => {
    const content = box.current!;
    controls.clearErrors(content);
    redraw(content, renderForm(html, message.id));
    controls.fill(content, typedInto(message), kept);
    if (closed) controls.disable(content);
    facts.value = {
      hasActions: !!content.querySelector("[data-action]"),
      buttons: content.querySelectorAll(SUBMITTING).length,
      canBeAnswered: !!content.querySelector(`input:not([type=button]), select, textarea, ${SUBMITTING}`),
      hidden: controls.hiddenNames(content),
      looseErrors: controls.markErrors(content, errors, message.id),
    };
  }, [html, kept, stage, closed, answer?.result]);

  useLayoutEffect(() => {
    if (isFolded && box.current!.contains(document.activeElement))
      box.current!.closest("article")!.focus({ preventScroll: true });
  }, [isFolded]);

  function submit(event: SubmitEvent) {
    event.preventDefault();
    const fields = controls.readAnswers(event.target as HTMLFormElement, event.submitter);
    const isRepeat = stage === "waiting" && JSON.stringify(fields) === JSON.stringify(answer!.response);
    if (stage !== "sending" && !isRepeat) joinThen(() => sendAnswer(message, fields));
  }

  function click(event: MouseEvent) {
    const button = (event.target as Element).closest<HTMLButtonElement>(BUTTONS);
    // The first click may have moved things, so that the second is on another row's button.
    if (button && event.detail > 1) return event.preventDefault();
    if (button?.type === "reset") forgetTyped(message.id);
    actions.press(event);
  }

  return (
    <div class="bot-form" aria-busy={stage === "sending"}>
      <div
        class="form-content"
        ref={box}
        hidden={isFolded}
        onSubmit={submit}
        onClick={click}
        onInput={(event) => noteTyped(message, ...controls.valueAt(box.current!, event.target as controls.Control))}
        {...actions.listeners}
      />
      {stage && (
        <AnswerState
          form={message}
          stage={stage}
          problems={outgoing?.refusal ? [outgoing.refusal] : looseErrors}
          hidden={hidden}
          reopen={isFolded && !closed ? () => (reopenedAt.value = answer!.id) : undefined}
        />
      )}
      {closed ? (
        <p class="form-note">This form is closed.</p>
      ) : (
        <>
          {canBeAnswered && !isFolded && <p class="form-note">{whoSeesAnswer(message)}</p>}
          {hasActions && actions.note}
          {(canBeAnswered || hasActions) && !isMember.value && (
            <p class="form-note">Using this form joins you to the group, so that you see what comes of it.</p>
          )}
        </>
      )}
    </div>
  );
}
