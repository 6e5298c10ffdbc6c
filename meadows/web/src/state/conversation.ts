// Keeps the open group's timeline fed: with history, live frames, and what a lost connection missed.
import { computed, effect, signal, untracked } from "@preact/signals";
import * as hub from "../hub";
import type { LogRecord } from "../protocol";
import { join, joined, onGroupLost, readable } from "./directory";
import { forgetLinkedMessage, go, place } from "./navigation";
import { reportFailure } from "./notice";
import { Timeline } from "./timeline";

const SUBSCRIPTION = "page-labels";
const FACTS = { "!=": [{ var: "origin" }, "meadows"] };

export const timeline = signal(new Timeline(place.value.groupId));

export const isReadable = computed(() => readable.value.has(timeline.value.groupId));
export const isMember = computed(() => joined.value.has(timeline.value.groupId));

effect(() => {
  const { groupId, messageId } = place.value;
  untracked(() => {
    if (groupId !== timeline.value.groupId) timeline.value = new Timeline(groupId);
    if (messageId) timeline.value.showMessage(messageId);
  });
});

effect(() => {
  const open = timeline.value;
  if (!hub.online.value || !isReadable.value) return;
  if (isMember.value) join(open.groupId).catch(() => {});
  hub.tell("register_label_subscription", { name: SUBSCRIPTION, group_id: open.groupId, predicate: FACTS });
  untracked(() => open.resume());
  return () => open.detach();
});

/** Joins the open group first if need be, since only a member hears the reply to what they do. */
export function joinThen(act: () => void): void {
  if (isMember.value) act();
  else join(timeline.value.groupId).then(act, reportFailure);
}

export function showLatest(): void {
  forgetLinkedMessage();
  timeline.value.showLatest();
}

/** A quote does not say which group its message is in. Its trace does. */
export function showQuoted(messageId: string): void {
  const open = timeline.value;
  if (open.find(messageId)) return open.showMessage(messageId);
  hub.read("fetch_trace", { message_id: messageId }).then(
    ({ group_id }) => (group_id === open.groupId ? open.showMessage(messageId) : go(group_id, messageId)),
    (problem) => reportFailure(problem, open.problem),
  );
}

function receive(groupId: string, record: LogRecord): void {
  if (groupId === timeline.value.groupId) timeline.value.receive(record);
}

hub.onChat((message) => {
  if (joined.value.has(message.group_id)) receive(message.group_id, message);
  // Outside the user's groups only private messages arrive, so the messages before this one must be read.
  else if (message.to && message.group_id === timeline.value.groupId) timeline.value.resume();
});

hub.on("mentioned", (frame) => void (frame.group_id === timeline.value.groupId && timeline.value.resume()));

for (const event of ["reaction_added", "reaction_toggled", "reaction_removed"] as const) {
  hub.on(event, (reaction) => receive(reaction.group_id, reaction));
}

hub.on("message_removed", (frame) => timeline.value.receive({ ...frame, event: "message_removed" }));
hub.on("message_edited", (frame) => timeline.value.receive({ ...frame, event: "message_edited" }));
hub.on("labels_superseded", (frame) => receive(frame.group_id, { ...frame, event: "labels_superseded" }));
hub.on("form_closed", (frame) => receive(frame.group_id, { ...frame, event: "form_closed" }));

// The answer may have been given in another browser, so the frame alone is not enough.
hub.on("form_result", (frame) => void timeline.value.refresh(frame.message_id));

hub.on("label_assigned", (frame) => {
  if (frame.subscription_name !== SUBSCRIPTION || frame.address) return;
  receive(frame.group_id, { ...frame, event: "label_assigned" });
});

onGroupLost((groupId) => {
  if (groupId === timeline.value.groupId) timeline.value = new Timeline(groupId);
  else timeline.value.refreshQuotes();
});
