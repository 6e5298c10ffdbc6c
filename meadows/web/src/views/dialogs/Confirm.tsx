import type { ComponentChildren } from "preact";
import { Problem, onSubmit, useAttempt } from "../parts/forms";
import { Dialog, dismiss } from "../parts/Overlay";

interface Props {
  title: string;
  action: string;
  harmless?: boolean;
  work: () => Promise<unknown>;
  children: ComponentChildren;
}

export function Confirm({ title, action, harmless, work, children }: Props) {
  const attempt = useAttempt();
  return (
    <Dialog title={title}>
      <form class="stack" onSubmit={onSubmit(() => attempt.run(() => work().then(dismiss)))}>
        <p>{children}</p>
        <Problem text={attempt.problem.value} />
        <Buttons action={action} danger={!harmless} />
      </form>
    </Dialog>
  );
}

export function Buttons({ action, danger, disabled }: { action: string; danger?: boolean; disabled?: boolean }) {
  return (
    <div class="buttons">
      <button type="button" class="button" onClick={dismiss}>
        Cancel
      </button>
      <button class={danger ? "button destructive" : "button primary"} disabled={disabled}>
        {action}
      </button>
    </div>
  );
}

/** What a dialog shows once its work is done. */
export function Outcome({ text }: { text: string }) {
  return (
    <div class="stack">
      <p role="status">{text}</p>
      <div class="buttons">
        <button class="button primary" ref={(button) => button?.focus()} onClick={dismiss}>
          Done
        </button>
      </div>
    </div>
  );
}
