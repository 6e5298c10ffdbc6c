// Unread counts. How far each group has been read is kept in this browser.
import { computed, effect, signal } from "@preact/signals";
import { sameHandle } from "../content/mentions";
import * as hub from "../hub";
import { GENERAL, type Message, type Position, handleOf, isChat } from "../protocol";
import { groups, joined, onLost } from "./directory";
import { isMe, me } from "./session";
import { recall, remember } from "./storage";

const COUNTED = 100;

export interface Unread {
  seqs: ReadonlySet<number>;
  newest: Position;
  concernsMe: boolean;
}

export const unread = signal<ReadonlyMap<string, Unread>>(new Map());

export const countText = (count: number): string => (count < COUNTED ? String(count) : `${COUNTED - 1}+`);

const keyFor = (groupId: string) => `read:${me.peek()?.user_id}:${groupId}`;

export function readThrough(groupId: string): Position | null {
  const stored = recall<Position | number>(keyFor(groupId));
  return typeof stored === "number" ? null : stored; // An earlier release stored a bare seq, which proves nothing.
}

/** A record with an earlier seq but a later time belongs to the history that followed a restore, and is new too. */
export const isAfter = (record: Position, position: Position | null): boolean =>
  !position || record.seq > position.seq || record.timestamp > position.timestamp;

export function concernsMe(message: Message): boolean {
  const self = me.peek();
  if (!self || message.user_id === self.user_id) return false;
  if (message.is_everyone || message.to || message.quoted_message?.user_id === self.user_id) return true;
  return !!message.mentions?.some(({ handle }) => sameHandle(handle, handleOf(self.user_id)));
}

let watchedGroupId = "";

/** The user sees this group's last message, and so what arrives there, until the returned function is called. */
export function watchEnd(groupId: string, last: Position = { seq: 0, timestamp: "" }): () => void {
  if (isAfter(last, readThrough(groupId))) remember(keyFor(groupId), { seq: last.seq, timestamp: last.timestamp });
  clear(groupId);
  watchedGroupId = groupId;
  return () => (watchedGroupId = "");
}

function clear(groupId: string): void {
  if (unread.peek().has(groupId)) unread.value = new Map([...unread.peek()].filter(([id]) => id !== groupId));
}

function count(message: Message): void {
  if (message.group_id === watchedGroupId || message.removed) return;
  if (message.user_id === me.peek()?.user_id || !(message.to || joined.peek().has(message.group_id))) return;
  const position = { seq: message.seq, timestamp: message.timestamp };
  const before = unread.peek().get(message.group_id) ?? { seqs: new Set(), newest: position, concernsMe: false };
  const concerns = before.concernsMe || concernsMe(message) || !!groups.peek().get(message.group_id)?.direct;
  if (before.seqs.size >= COUNTED && concerns === before.concernsMe) return;
  const newest = position.seq > before.newest.seq ? position : before.newest;
  const after = { seqs: new Set(before.seqs).add(message.seq), newest, concernsMe: concerns };
  unread.value = new Map(unread.peek()).set(message.group_id, after);
}

/** If the log no longer has the position that was read, the hub's page begins where the histories part. */
async function countMissed(groupId: string, end: Position, isReturning: boolean): Promise<void> {
  const read = readThrough(groupId);
  if (!read) return countUnseenGroup(groupId, end, isReturning);
  let from = hub.after(read);
  for (let found = 0; found < COUNTED;) {
    const page = await hub.read("fetch_history", { group_id: groupId, ...from, before: end.seq + 1, limit: COUNTED });
    const [readByNow, messages] = [readThrough(groupId), page.messages.filter(isChat)];
    for (const message of messages) if (isAfter(message, readByNow)) count(message);
    if (page.next === undefined) return;
    [from, found] = [{ after: page.next }, found + messages.length];
  }
}

/**
 * For a group that this browser has not seen. A direct conversation, or a private group that was opened to the user
 * since their last visit, is news from their own last message on.
 */
async function countUnseenGroup(groupId: string, end: Position, isReturning: boolean): Promise<void> {
  const group = groups.peek().get(groupId);
  if (!(group?.direct || (isReturning && group?.private))) return remember(keyFor(groupId), end);
  const page = await hub.read("fetch_history", { group_id: groupId, before: end.seq + 1, limit: COUNTED });
  const messages = page.messages.filter(isChat);
  const news = messages.slice(messages.findLastIndex((message) => isMe(message.user_id)) + 1);
  for (const message of news) if (isAfter(message, readThrough(groupId))) count(message);
}

// Each sign-in counts afresh, because what was counted before may since have been removed or lost in a restore.
hub.onReady((ends) => {
  unread.value = new Map();
  const isReturning = readThrough(GENERAL) !== null;
  for (const [groupId, end] of ends) countMissed(groupId, end, isReturning).catch(() => {});
});
hub.on("message", (message) => void (isChat(message) && !message.cause_seq && count(message)));
hub.on("left_group", ({ group_id }) => clear(group_id));
onLost(clear);

// Another tab has read on.
addEventListener("storage", ({ key }) => {
  for (const [groupId, { newest }] of unread.value) {
    if (key?.endsWith(keyFor(groupId)) && !isAfter(newest, readThrough(groupId))) clear(groupId);
  }
});

export const unreadTotal = computed(() => [...unread.value.values()].reduce((sum, each) => sum + each.seqs.size, 0));

effect(() => void (document.title = unreadTotal.value ? `(${countText(unreadTotal.value)}) Meadows` : "Meadows"));
