// What is being written in each group, and for whom. It is kept while the user looks at another group or reloads.
import { type Signal, batch, effect, signal } from "@preact/signals";
import { clipped } from "../content/text";
import * as hub from "../hub";
import { type Message, asEdited, asRemoved } from "../protocol";
import { otherReadersOf } from "./audience";
import { onGroupLost, readable } from "./directory";
import { watchRemovals } from "./removals";
import { me } from "./session";
import { recall, remember } from "./storage";

interface Draft {
  text: Signal<string>;
  replyingTo: Signal<Message | null>;
  /** The only others who will see it, if it is private. */
  to: Signal<string[] | undefined>;
}

type Saved = [groupId: string, text: string, to: string[] | null, replyingTo?: Message | null];

const drafts = new Map<string, Draft>();

/** The user's own message that is being changed, and its new text so far. */
export const editing = signal<{ id: string; text: Signal<string> } | null>(null);

/** Rises when something asks for the cursor to go to the composer. */
export const focusRequests = signal(0);

const storageKey = () => `drafts:${me.peek()?.user_id}`;

export function draftFor(groupId: string): Draft {
  if (!drafts.has(groupId)) {
    const draft: Draft = { text: signal(""), replyingTo: signal(null), to: signal() };
    drafts.set(groupId, draft);
    effect(() => (draft.text.value, draft.to.value, draft.replyingTo.value, save()));
  }
  return drafts.get(groupId)!;
}

function save(): void {
  const saved = [...drafts].map(([groupId, { text, to, replyingTo }]): Saved => {
    const quoted = replyingTo.peek();
    const brief = quoted && { ...quoted, metadata: undefined, labels: [], quoted_message: undefined };
    return [groupId, text.peek(), to.peek() ?? null, brief && { ...brief, content: clipped(brief.content, 1_000) }];
  });
  const begun = saved.filter(([, text, to, replyingTo]) => text || to || replyingTo);
  remember(storageKey(), begun, "sessionStorage");
}

export function replyTo(message: Message, to = otherReadersOf(message)): void {
  const draft = draftFor(message.group_id);
  draft.replyingTo.value = message;
  // Text that was begun in private stays private until the user says otherwise.
  if (to || !draft.text.value) draft.to.value = to;
  focusRequests.value++;
}

/** Puts the text ahead of anything already written, since a bot hears only a mention at the start. */
export function startWith(groupId: string, text: string, to?: string[]): void {
  const draft = draftFor(groupId);
  batch(() => {
    draft.text.value = text + draft.text.value;
    if (to) draft.to.value = to;
  });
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

hub.on("message_edited", (edit) => {
  const replyingTo = drafts.get(edit.group_id)?.replyingTo;
  if (replyingTo?.value?.id === edit.message_id) replyingTo.value = asEdited(replyingTo.value, edit);
});

onGroupLost((groupId) => drafts.delete(groupId) && save());

hub.onFirstSignIn(() => {
  for (const [groupId, text, to, replyingTo] of recall<Saved[]>(storageKey(), "sessionStorage") ?? []) {
    if (!readable.value.has(groupId)) continue;
    const draft = draftFor(groupId);
    [draft.text.value, draft.to.value, draft.replyingTo.value] = [text, to ?? undefined, replyingTo ?? null];
  }
  save();
});
