import type { IconNode } from "lucide";
import { createElement } from "preact";

export function Icon({ of }: { of: IconNode }) {
  return (
    <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
      {of.map(([tag, attributes]) => createElement(tag, { ...attributes }))}
    </svg>
  );
}

interface ButtonProps {
  icon: IconNode;
  label: string;
  onClick: (button: HTMLElement) => void;
  class?: string;
}

export function IconButton({ icon, label, onClick, class: extra = "" }: ButtonProps) {
  return (
    <button
      type="button"
      class={`icon-button ${extra}`}
      aria-label={label}
      title={label}
      onClick={(event) => onClick(event.currentTarget)}
    >
      <Icon of={icon} />
    </button>
  );
}

export function Logo() {
  return <img class="logo" alt="" src={document.querySelector<HTMLLinkElement>("link[rel=icon]")?.href} />;
}
