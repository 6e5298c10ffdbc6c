// Keeps the reader's place while rows come and go: at the end if following, or else on the row being read.
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import type { Timeline } from "../../state/timeline";

const AT_END_PX = 8;
const LOAD_WITHIN_PX = 600;

export function useScrolling(timeline: Timeline) {
  const scroller = useRef<HTMLDivElement>(null);
  const keeper = useMemo(() => placeKeeper(timeline), [timeline]);
  useLayoutEffect(() => keeper.settle(scroller.current!));
  useLayoutEffect(() => {
    const box = scroller.current!;
    const resizes = new ResizeObserver(() => keeper.settle(box));
    resizes.observe(box);
    resizes.observe(box.firstElementChild!);
    return () => resizes.disconnect();
  }, [keeper]);
  return { scroller, onScroll: () => keeper.scrolled(scroller.current!) };
}

function placeKeeper(timeline: Timeline) {
  let anchor: { row: HTMLElement; top: number } | undefined;
  let lastScrollTop = 0;
  let reached: object | null = null;

  function notePlace(box: HTMLElement): void {
    lastScrollTop = box.scrollTop;
    const rows = timeline.following.peek() ? [] : [...box.querySelectorAll<HTMLElement>("[data-id]")];
    const row = rows.find((each) => each.offsetTop >= lastScrollTop) ?? rows.at(-1);
    anchor = row && { row, top: row.offsetTop };
    if (lastScrollTop < LOAD_WITHIN_PX) timeline.showOlder();
    if (toEnd(box) < LOAD_WITHIN_PX) timeline.showNewer();
  }

  function scrolled(box: HTMLElement): void {
    if (toEnd(box) < AT_END_PX) timeline.following.value = !timeline.shown.peek().hasNewer;
    else if (box.scrollTop < lastScrollTop) timeline.following.value = false;
    notePlace(box);
  }

  function settle(box: HTMLElement): void {
    if (timeline.following.peek() && wouldLoseField(box)) timeline.following.value = false;
    const target = timeline.target.peek();
    const row = target !== reached && target && box.querySelector<HTMLElement>(`[data-id="${CSS.escape(target.id)}"]`);
    if (row) {
      reached = target;
      box.scrollTop = row.offsetTop - box.clientHeight / 3;
      row.focus({ preventScroll: true });
    } else if (timeline.following.peek()) box.scrollTop = box.scrollHeight;
    else if (anchor?.row.isConnected && anchor.row.offsetTop !== anchor.top) {
      box.scrollTop = lastScrollTop + anchor.row.offsetTop - anchor.top;
    }
    const { loaded, hasNewer } = timeline.shown.peek();
    if (loaded && !hasNewer && toEnd(box) < AT_END_PX) timeline.following.value = true;
    notePlace(box);
  }

  return { scrolled, settle };
}

/** Whether going to the end would carry off a form that is being filled in. */
function wouldLoseField(box: HTMLElement): boolean {
  // At the end, `settle` would stop following and start again, and so render for ever.
  if (toEnd(box) < AT_END_PX) return false;
  const field = document.activeElement;
  if (!field?.matches("input, select, textarea") || !box.contains(field)) return false;
  return field.getBoundingClientRect().top - toEnd(box) < box.getBoundingClientRect().top;
}

const toEnd = (box: HTMLElement) => box.scrollHeight - box.scrollTop - box.clientHeight;
