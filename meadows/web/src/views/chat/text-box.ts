// What the boxes for writing and for editing a message share.
import type { RefObject } from "preact";
import { useLayoutEffect } from "preact/hooks";
import { touchOnly } from "../focus";

export const isSendKey = (event: KeyboardEvent): boolean =>
  event.key === "Enter" && !event.shiftKey && !touchOnly.matches;

export function useFittedHeight(box: RefObject<HTMLTextAreaElement | null>, text: string): void {
  useLayoutEffect(() => {
    const { style, parentElement, offsetHeight, clientHeight } = box.current!;
    parentElement!.style.minHeight = style.height; // Otherwise the history stretches while we measure.
    style.height = "auto";
    style.height = `${box.current!.scrollHeight + offsetHeight - clientHeight}px`;
    parentElement!.style.minHeight = "";
  }, [text]);
}
