// When the control that has the focus is taken away, the focus goes to what held it, and not to the top of the page.
import { touchOnly } from "./chat/text-box";

export function keepFocus(): void {
  let focused: Element | null = null;
  let holder: HTMLElement | null = null;
  addEventListener("pointerdown", () => (focused = null));
  addEventListener("focusin", (event) => {
    focused = event.target as Element;
    if (!focused.closest("dialog")) holder = focused.closest("article, aside");
  });
  new MutationObserver(() => {
    if (!focused || focused.isConnected || document.activeElement !== document.body) return;
    focused = null;
    const composer = touchOnly.matches ? null : document.getElementById("composer");
    const next = document.querySelector<HTMLElement>("dialog[open]") ?? (holder?.isConnected ? holder : composer);
    next?.focus({ preventScroll: true });
  }).observe(document.body, { childList: true, subtree: true });
}
