// What is being written in each group, kept while the user looks at another or reloads.
import { type Signal, effect, signal } from "@preact/signals";
import { type Message, asRemoved } from "../protocol";
import { watchRemovals } from "./removals";
import { me } from "./session";
import { recall, remember } from "./storage";

export interface Draft {
  text: Signal<string>;
  replyingTo: Signal<Message | null>;
}

const drafts = new Map<string, Draft>();

/** Rises when something asks for the cursor to go to the composer. */
export const focusRequests = signal(0);

export function draftFor(groupId: string): Draft {
  let draft = drafts.get(groupId);
  if (!draft) {
    const key = `draft:${me.peek()?.user_id}:${groupId}`;
    const text = signal(recall<string>(key, "sessionStorage") ?? "");
    effect(() => remember(key, text.value || null, "sessionStorage"));
    drafts.set(groupId, (draft = { text, replyingTo: signal(null) }));
  }
  return draft;
}

export function replyTo(message: Message): void {
  draftFor(message.group_id).replyingTo.value = message;
  focusRequests.value++;
}

watchRemovals(
  () => [...drafts.values()].flatMap((draft) => draft.replyingTo.value ?? []),
  (messageId) => {
    for (const { replyingTo } of drafts.values()) {
      if (replyingTo.value?.id === messageId) replyingTo.value = asRemoved(replyingTo.value);
    }
  },
);

/** Goes ahead of anything already written, since a bot hears only a mention at the start. */
export function startWith(groupId: string, text: string): void {
  const draft = draftFor(groupId);
  draft.text.value = text + draft.text.value;
  focusRequests.value++;
}
