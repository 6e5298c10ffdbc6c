// The form in a dialog: it makes one request, and shows the refusal or what came of it.
import { useSignal } from "@preact/signals";
import type { ComponentChildren, VNode } from "preact";
import { type Submit, onSubmit, useAttempt } from "../parts/forms";
import { dismiss } from "../parts/Overlay";
import { Problem } from "../parts/warnings";

interface Props {
  /** The text of the main button. */
  action: string;
  danger?: boolean;
  /** What it returns is shown in place of the form. If it returns nothing, the dialog closes. */
  submit: Submit<Promise<VNode | void>>;
  children: ComponentChildren;
}

export function ActionForm({ action, danger, submit, children }: Props) {
  const [outcome, attempt] = [useSignal<VNode | void>(), useAttempt()];
  const run: Submit<unknown> = (field, data) =>
    attempt.run(async () => {
      outcome.value = await submit(field, data);
      if (!outcome.value) dismiss();
    });
  if (outcome.value) return outcome.value;
  return (
    <form class="stack" onSubmit={onSubmit(run)}>
      {children}
      <Problem text={attempt.problem.value} />
      <div class="buttons">
        <button type="button" class="button" onClick={dismiss}>
          Cancel
        </button>
        {/* A button that is really disabled would lose the focus. */}
        <button class={danger ? "button destructive" : "button primary"} aria-disabled={attempt.busy.value}>
          {action}
        </button>
      </div>
    </form>
  );
}

const takeFocus = (button: HTMLElement | null) => button?.focus();

/** What a dialog shows once its work is done. */
export function Outcome(props: { text?: string; buttons?: ComponentChildren; children?: ComponentChildren }) {
  return (
    <div class="stack">
      {props.text && <p role="status">{props.text}</p>}
      {props.children}
      <div class="buttons">
        {props.buttons}
        <button class="button primary" ref={takeFocus} onClick={dismiss}>
          Done
        </button>
      </div>
    </div>
  );
}
