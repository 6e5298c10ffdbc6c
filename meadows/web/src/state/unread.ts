// Unread counts. How far each group has been read is kept in this browser.
import { computed, effect, signal } from "@preact/signals";
import { mentions } from "../content/mentions";
import * as hub from "../hub";
import { type Message, isChat } from "../protocol";
import { joined } from "./directory";
import { me } from "./session";
import { recall, remember } from "./storage";

const COUNTED = 100;

export interface Unread {
  seqs: ReadonlySet<number>;
  concernsMe: boolean;
}

export const unread = signal<ReadonlyMap<string, Unread>>(new Map());

export const countText = (count: number): string => (count < COUNTED ? String(count) : `${COUNTED - 1}+`);

const keyFor = (groupId: string) => `read:${me.peek()?.user_id}:${groupId}`;

export const readThrough = (groupId: string): number | null => recall<number>(keyFor(groupId));

export function concernsMe(message: Message): boolean {
  const self = me.peek();
  if (!self || message.user_id === self.user_id) return false;
  return (
    message.is_everyone || message.quoted_message?.user_id === self.user_id || mentions(message.content, self.username)
  );
}

let watchedGroupId = "";

/** The user sees this group's end, and so what arrives there, until the returned function is called. */
export function watchEnd(groupId: string, seq: number): () => void {
  if (seq > (readThrough(groupId) ?? -1)) remember(keyFor(groupId), seq);
  clear(groupId);
  watchedGroupId = groupId;
  return () => (watchedGroupId = "");
}

function clear(groupId: string): void {
  if (unread.peek().has(groupId)) unread.value = new Map([...unread.peek()].filter(([id]) => id !== groupId));
}

function count(message: Message): void {
  if (message.group_id === watchedGroupId || message.removed) return;
  if (message.user_id === me.peek()?.user_id || !joined.peek().has(message.group_id)) return;
  const before = unread.peek().get(message.group_id) ?? { seqs: new Set(), concernsMe: false };
  const concerns = before.concernsMe || concernsMe(message);
  if (before.seqs.size >= COUNTED && concerns === before.concernsMe) return;
  const after = { seqs: new Set(before.seqs).add(message.seq), concernsMe: concerns };
  unread.value = new Map(unread.peek()).set(message.group_id, after);
}

async function countMissed(groupId: string, lastSeq: number): Promise<void> {
  const after = readThrough(groupId);
  if (after === null || after > lastSeq) return remember(keyFor(groupId), lastSeq);
  if (after === lastSeq) return;
  const page = await hub.read("fetch_history", { group_id: groupId, after, before: lastSeq + 1, limit: COUNTED });
  const readMeanwhile = readThrough(groupId) ?? 0;
  for (const message of page.messages.filter(isChat)) if (message.seq > readMeanwhile) count(message);
}

hub.onReady((lastSeqs) => {
  for (const [groupId, lastSeq] of lastSeqs) countMissed(groupId, lastSeq).catch(() => {});
});
hub.on("message", (message) => void (isChat(message) && !message.cause_seq && count(message)));
hub.on("left_group", ({ group_id }) => clear(group_id));
hub.on("group_deleted", ({ group_id }) => clear(group_id));

// Another tab has read on.
addEventListener("storage", ({ key }) => {
  for (const [groupId, { seqs }] of unread.value) {
    if (key?.endsWith(keyFor(groupId)) && (readThrough(groupId) ?? 0) >= Math.max(...seqs)) clear(groupId);
  }
});

export const unreadTotal = computed(() => [...unread.value.values()].reduce((sum, each) => sum + each.seqs.size, 0));

effect(() => void (document.title = unreadTotal.value ? `(${countText(unreadTotal.value)}) Meadows` : "Meadows"));
