import { useSignal } from "@preact/signals";
import { Check, Copy } from "lucide";
import { useId, useLayoutEffect, useRef } from "preact/hooks";
import { Icon } from "./Icon";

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
