// What the page's own forms share.
import { type Signal, useSignal } from "@preact/signals";
import type { IconNode } from "lucide";
import type { ComponentChildren } from "preact";
import { reportFailure } from "../../state/notice";
import { Icon } from "./Icon";

/** `field` gives the trimmed text of the control with that name. */
export type Submit<Result> = (field: (name: string) => string, data: FormData) => Result;

export const onSubmit =
  (handle: Submit<unknown>) =>
  (event: Event): void => {
    event.preventDefault();
    const data = new FormData(event.currentTarget as HTMLFormElement);
    handle((name) => String(data.get(name) ?? "").trim(), data);
  };

/** Runs one request at a time, and keeps its refusal for showing where it happened. */
export function useAttempt() {
  const [busy, problem] = [useSignal(false), useSignal("")];
  async function run(work: () => Promise<unknown>) {
    if (busy.value) return;
    [busy.value, problem.value] = [true, ""];
    await work().catch((failure) => reportFailure(failure, problem));
    busy.value = false;
  }
  return { busy, problem, run };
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

interface SegmentsProps<Value> {
  label: string;
  options: readonly (readonly [Value, title: string, IconNode])[];
  chosen: Signal<Value>;
}

/** A row of buttons of which one is pressed. */
export function Segments<Value>({ label, options, chosen }: SegmentsProps<Value>) {
  return (
    <div class="segments" role="group" aria-label={label}>
      {options.map(([value, title, icon]) => (
        <button type="button" aria-pressed={chosen.value === value} onClick={() => (chosen.value = value)}>
          <Icon of={icon} /> {title}
        </button>
      ))}
    </div>
  );
}
