import { type Signal, useSignal } from "@preact/signals";
import { AtSign, SquareTerminal } from "lucide";
import { useLayoutEffect } from "preact/hooks";
import { type Completion, completionsFor } from "../../content/completions";
import { sameHandle } from "../../content/names";
import type { Group } from "../../protocol";
import { botWithId, botsReachableIn, members, otherIn } from "../../state/directory";
import { isHandle } from "../../state/people";
import { isMe, may } from "../../state/session";
import { Avatar } from "../parts/Avatar";
import { Icon } from "../parts/Icon";

/** Returns the list of suggestions, the handler for its keys, and the attributes that tie a text box to it. */
export function useCompletions(group: Group, typed: Signal<string>, accept: (start: number, text: string) => void) {
  const moved = useSignal<number | null>(null);
  useLayoutEffect(() => void (moved.value = null), [typed.value]);
  const offered = completionsFor(typed.value, {
    people: (members.value.get(group.id) ?? []).filter((member) => !isMe(member.user_id)),
    bots: botsReachableIn(group),
    mayMentionAll: may("mention-all") && !group.direct,
    addressed: botWithId(otherIn(group)?.user_id),
  });
  const at = Math.min(moved.value ?? 0, offered.length - 1);
  const choose = (choice: Completion) => accept(choice.start, choice.text);

  function handles(event: KeyboardEvent): boolean {
    const active = offered[at];
    if (!active || event.shiftKey) return false;
    // Enter completes only a word that is begun and unfinished, so that "@todo list" and "@todo " are sent.
    const word = typed.value.slice(active.start);
    const isWhole = word.startsWith("@") && isHandle(word.slice(1));
    const isUnfinished = word !== "" && !isWhole && !sameHandle(word.replace(/^\//, ""), active.text);
    const wantsCompleting = moved.value !== null || isUnfinished;
    if (event.key === "ArrowDown") moved.value = (at + 1) % offered.length;
    else if (event.key === "ArrowUp") moved.value = (at + offered.length - 1) % offered.length;
    else if (event.key === "Escape") typed.value = "";
    else if (event.key === "Tab" || (event.key === "Enter" && wantsCompleting)) choose(active);
    else return false;
    return true;
  }

  const isOpen = offered.length > 0;
  const attributes = {
    "aria-autocomplete": "list" as const,
    "aria-controls": isOpen ? "completions" : undefined,
    "aria-activedescendant": isOpen ? `completion-${at}` : undefined,
  };
  const list = isOpen && (
    <ul class="completions" id="completions" role="listbox" aria-label="Suggestions">
      {offered.map((choice, index) => (
        <li
          id={`completion-${index}`}
          role="option"
          aria-selected={index === at}
          onMouseDown={(event) => (event.preventDefault(), choose(choice))}
        >
          {choice.userId ? (
            <Avatar userId={choice.userId} />
          ) : (
            <Icon of={choice.text.startsWith("@") ? AtSign : SquareTerminal} />
          )}
          <bdi class="strong one-line">{choice.text}</bdi>
          <bdi class="muted one-line">{choice.detail}</bdi>
        </li>
      ))}
    </ul>
  );
  return { handles, attributes, list };
}
