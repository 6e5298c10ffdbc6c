// Dialogs and pop-up menus, one at a time. The native <dialog> traps focus, gives it back, and closes on Escape.
import { signal } from "@preact/signals";
import { type IconNode, X } from "lucide";
import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { Icon, IconButton } from "./Icon";

const EDGE_PX = 8;

const current = signal<VNode | null>(null);

export const Overlay = () => current.value;

export function show(overlay: VNode): void {
  current.value = overlay;
}

export function dismiss(): void {
  document.querySelector("dialog")?.close();
  current.value = null;
}

function Modal(props: {
  class: string;
  label: string;
  place?: (dialog: HTMLElement) => void;
  children: ComponentChildren;
}) {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    dialog.current!.showModal();
    props.place?.(dialog.current!);
  }, []);
  return (
    <dialog
      ref={dialog}
      class={props.class}
      aria-label={props.label}
      tabIndex={-1}
      onCancel={dismiss}
      onMouseDown={(event) => void (event.target === event.currentTarget && (event.preventDefault(), dismiss()))}
    >
      <div>{props.children}</div>
    </dialog>
  );
}

export function Dialog({ title, children }: { title: string; children: ComponentChildren }) {
  return (
    <Modal class="dialog" label={title}>
      <h2>{title}</h2>
      {children}
      <IconButton icon={X} label="Close" class="close" onClick={dismiss} />
    </Modal>
  );
}

export function Popup({ anchor, label, children }: { anchor: Element; label: string; children: ComponentChildren }) {
  const near = useRef(anchor.getBoundingClientRect()).current;
  const place = (popup: HTMLElement) => {
    const { offsetWidth: width, offsetHeight: height } = popup;
    const left = near.left + width + EDGE_PX < innerWidth ? near.left : near.right - width;
    const top =
      near.bottom + height + 2 * EDGE_PX < innerHeight ? near.bottom + EDGE_PX / 2 : near.top - height - EDGE_PX / 2;
    popup.style.left = `${Math.max(EDGE_PX, left)}px`;
    popup.style.top = `${Math.max(EDGE_PX, top)}px`;
  };
  return (
    <Modal class="popup" label={label} place={place}>
      {children}
    </Modal>
  );
}

/** Choosing it closes the menu, and then either opens a dialog or calls a function. */
export function MenuItem(props: { icon: IconNode; label: string; does: VNode | (() => unknown); danger?: boolean }) {
  const choose = () => (dismiss(), typeof props.does === "function" ? props.does() : show(props.does));
  return (
    <button class={props.danger ? "menu-item danger" : "menu-item"} onClick={choose}>
      <Icon of={props.icon} /> {props.label}
    </button>
  );
}
