import { CircleAlert, TriangleAlert } from "lucide";
import type { ComponentChildren } from "preact";
import { Icon } from "./Icon";

/** Each of the `remedies` becomes a button, with its key as the text. */
export function Problem({ text, remedies = {} }: { text: string; remedies?: Record<string, () => unknown> }) {
  if (!text) return null;
  return (
    <p class="problem" role="alert">
      <Icon of={CircleAlert} />
      <span>
        {text}{" "}
        {Object.entries(remedies).map(([name, act]) => (
          <button class="link" onClick={act}>
            {name}
          </button>
        ))}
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
