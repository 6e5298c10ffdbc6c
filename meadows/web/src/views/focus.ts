// Where the keyboard's focus goes.

/** Firefox also says that nothing can hover where it has found no mouse, and there a keyboard is in use. */
export const touchOnly = matchMedia("(hover: none) and (pointer: coarse)");

const composer = () => document.getElementById("composer");

export const focusComposer = (): void => composer()?.focus();

/** When the focused control is taken away, the focus goes to what held it, and not to the top of the page. */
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
    const fallback = touchOnly.matches ? null : composer();
    const next = document.querySelector<HTMLElement>("dialog[open]") ?? (holder?.isConnected ? holder : fallback);
    next?.focus({ preventScroll: true });
  }).observe(document.body, { childList: true, subtree: true });
}
