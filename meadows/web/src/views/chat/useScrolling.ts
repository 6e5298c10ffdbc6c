// Keeps the reader's place while rows come and go: at the end if following, or else on the row being read.
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import type { Timeline } from "../../state/timeline";
import { noteRead } from "../../state/unread";
import { pageVisible } from "../../state/visibility";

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
  const reached = new WeakSet<object>();

  function notePlace(box: HTMLElement): void {
    lastScrollTop = box.scrollTop;
    const rows = timeline.following.peek() ? [] : [...box.querySelectorAll<HTMLElement>("[data-id]")];
    const row = rows.find((each) => each.offsetTop >= lastScrollTop) ?? rows.at(-1);
    anchor = row && { row, top: row.offsetTop };
    noteSeen(rows.findLast((each) => each.offsetTop + each.offsetHeight <= lastScrollTop + box.clientHeight));
    if (lastScrollTop < LOAD_WITHIN_PX) timeline.showOlder();
    if (toEnd(box) < LOAD_WITHIN_PX) timeline.showNewer();
  }

  /** Only someone who began at the first unread message has passed all those before this one. */
  function noteSeen(row?: HTMLElement): void {
    const message = row && timeline.find(row.dataset.id!)?.message;
    if (message && timeline.firstUnread.peek() && !timeline.target.peek() && pageVisible.peek())
      noteRead(timeline.groupId, message);
  }

  function scrolled(box: HTMLElement): void {
    if (toEnd(box) < AT_END_PX) timeline.following.value = !timeline.shown.peek().hasNewer;
    else if (box.scrollTop < lastScrollTop) timeline.following.value = false;
    notePlace(box);
  }

  function settle(box: HTMLElement): void {
    if (timeline.following.peek() && wouldLoseField(box)) timeline.following.value = false;
    const goal = timeline.target.peek() ?? timeline.firstUnread.peek();
    const row = goal && !reached.has(goal) && box.querySelector<HTMLElement>(`[data-id="${CSS.escape(goal.id)}"]`);
    if (row) {
      reached.add(goal);
      timeline.following.value = false; // While the row was being read, the view may still have been at the end.
      box.scrollTop = row.offsetTop - box.clientHeight / 3;
      if (goal === timeline.target.peek()) row.focus({ preventScroll: true });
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
