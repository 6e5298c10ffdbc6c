import { CircleAlert, TriangleAlert } from "lucide";
import type { ComponentChildren } from "preact";
import { Icon } from "./Icon";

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
