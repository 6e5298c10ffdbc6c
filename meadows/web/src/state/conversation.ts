// Keeps the open group's timeline fed: with history, live frames, and what a lost connection missed.
import { computed, effect, signal, untracked } from "@preact/signals";
import * as hub from "../hub";
import { type LogRecord, isChat } from "../protocol";
import { groups, join, joined } from "./directory";
import { place } from "./navigation";
import { Timeline } from "./timeline";

const SUBSCRIPTION = "page-labels";
// RPC labels are left out, because a subscriber to them would keep a call to an absent service from failing at once.
const FACTS = { and: [{ "!=": [{ var: "origin" }, "meadows"] }, { missing: ["metadata.request_id"] }] };

export const timeline = signal(new Timeline(place.value.groupId));

const exists = computed(() => groups.value.has(timeline.value.groupId));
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
  if (!hub.online.value || !exists.value) return;
  if (isMember.value) join(open.groupId).catch(() => {});
  hub.tell("register_label_subscription", { name: SUBSCRIPTION, group_id: open.groupId, predicate: FACTS });
  untracked(() => open.resume());
  return () => open.detach();
});

function receive(groupId: string, record: LogRecord): void {
  if (groupId === timeline.value.groupId) timeline.value.receive(record);
}

let newestMessageId = "";

hub.on("message", (message) => {
  if (!isChat(message) || message.cause_seq || !joined.value.has(message.group_id)) return;
  newestMessageId = message.id;
  receive(message.group_id, message);
});

// This frame names no message, but comes straight after the one that caused it.
hub.on("bot_not_found", ({ message }) => {
  const entry = timeline.value.find(newestMessageId);
  if (entry) entry.notice.value = message;
});

for (const event of ["reaction_added", "reaction_toggled", "reaction_removed"] as const) {
  hub.on(event, (reaction) => receive(reaction.group_id, reaction));
}

hub.on("message_removed", (frame) => timeline.value.receive({ ...frame, event: "message_removed" }));

hub.on("label_assigned", (frame) => {
  if (frame.subscription_name === SUBSCRIPTION) receive(frame.group_id, { ...frame, event: "label_assigned" });
});

hub.on("group_deleted", ({ group_id }) => {
  if (group_id === timeline.value.groupId) timeline.value = new Timeline(group_id);
  else timeline.value.refreshQuotes();
});
