// What the page's own forms share.
import { type Signal, useSignal } from "@preact/signals";
import { Check, CircleAlert, Copy, TriangleAlert } from "lucide";
import type { ComponentChildren } from "preact";
import { useId, useLayoutEffect, useRef } from "preact/hooks";
import { reportFailure } from "../../state/notice";
import { Icon } from "./Icon";

export const onSubmit =
  (handle: (field: (name: string) => string, data: FormData) => unknown) =>
  (event: Event): void => {
    event.preventDefault();
    const data = new FormData(event.currentTarget as HTMLFormElement);
    handle((name) => String(data.get(name) ?? "").trim(), data);
  };

export interface Attempt {
  busy: Signal<boolean>;
  problem: Signal<string>;
  run: (work: () => Promise<unknown>) => Promise<void>;
}

/** Runs one request at a time, and keeps its refusal for showing where it happened. */
export function useAttempt(): Attempt {
  const [busy, problem] = [useSignal(false), useSignal("")];
  async function run(work: () => Promise<unknown>) {
    if (busy.value) return;
    [busy.value, problem.value] = [true, ""];
    await work().catch((failure) => reportFailure(failure, problem));
    busy.value = false;
  }
  return { busy, problem, run };
}

export function Problem({ text, children }: { text: string; children?: ComponentChildren }) {
  if (!text) return null;
  return (
    <p class="problem" role="alert">
      <Icon of={CircleAlert} />
      <span>
        {text} {children}
      </span>
    </p>
  );
}

export function Caution({ children }: { children: ComponentChildren }) {
  return (
    <p class="caution" role="note">
      <Icon of={TriangleAlert} /> <span>{children}</span>
    </p>
  );
}

export function Field({ label, hint, children }: { label: string; hint?: string; children: ComponentChildren }) {
  return (
    <div class="field">
      <label>
        <span>{label}</span>
        {children}
      </label>
      {hint && <p class="muted small">{hint}</p>}
    </div>
  );
}

/** Text to take elsewhere. */
export function Copyable({ label, text, table }: { label: string; text: string; table?: boolean }) {
  const [box, id] = [useRef<HTMLTextAreaElement>(null), useId()];
  const [button, copied] = [useRef<HTMLButtonElement>(null), useSignal("")];
  useLayoutEffect(() => button.current!.focus(), []);
  function copy() {
    box.current!.select();
    // navigator.clipboard does not exist on plain HTTP, which is how a classroom reaches the hub.
    if (document.execCommand("copy")) copied.value = text;
  }
  return (
    <div class="field copyable">
      <label for={id}>{label}</label>
      <button type="button" class="button compact" ref={button} aria-describedby={id} onClick={copy}>
        <Icon of={copied.value === text ? Check : Copy} /> {copied.value === text ? "Copied" : "Copy"}
      </button>
      <textarea id={id} ref={box} readOnly rows={4} wrap={table ? "off" : undefined} value={text} />
    </div>
  );
}
