// What the user has not read, and telling the hub what they have. The hub keeps the positions.
import { computed, effect, signal } from "@preact/signals";
import { sameHandle } from "../content/names";
import * as hub from "../hub";
import { type Message, type Position, type UnreadEntry, handleOf } from "../protocol";
import { groups, joined, onGroupLost } from "./directory";
import { isMe, me } from "./session";
import { pageVisible } from "./visibility";

const COUNTED = 100;
/** Each mark is a write on the hub, so a busy group is marked no more often than this. */
const MARKING_MS = 2_000;

/** A group's unread messages are those that the hub counted and those that have come since. */
interface Tally {
  counted: Pick<UnreadEntry, "count" | "mentions" | "last_seq">;
  since: { seq: number; concernsMe: boolean }[];
}

const NONE: Tally = { counted: { count: 0, mentions: [], last_seq: 0 }, since: [] };

const tallies = signal<ReadonlyMap<string, Tally>>(new Map());
/** How far each group has been read in this tab. */
const seen = new Map<string, Position>();
const [unmarked, toRecount] = [new Set<string>(), new Set<string>()];
let watchedGroupId = "";
let nextMarking: number | undefined;

/** The groups that have something unread. */
export const unread = computed(() => {
  const all = [...tallies.value].map(([groupId, { counted, since }]) => {
    const concernsMe = counted.mentions.length > 0 || since.some((each) => each.concernsMe);
    return [groupId, { count: counted.count + since.length, concernsMe }] as const;
  });
  return new Map(all.filter(([, { count }]) => count));
});

export const unreadTotal = computed(() => [...unread.value.values()].reduce((sum, each) => sum + each.count, 0));

export const countText = (count: number): string => (count < COUNTED ? String(count) : `${COUNTED - 1}+`);

export function concernsMe(message: Message): boolean {
  const self = me.peek();
  if (!self || message.user_id === self.user_id) return false;
  if (message.is_everyone || message.to || message.quoted_message?.user_id === self.user_id) return true;
  return !!message.mentions?.some(({ handle }) => sameHandle(handle, handleOf(self.user_id)));
}

/** The seq after which the group's unread messages begin, if it has any. */
export async function unreadAfter(groupId: string): Promise<number | undefined> {
  sendMarks();
  const [entry] = (await fetchUnread({ group_id: groupId })).groups;
  if (!entry?.count) return undefined;
  return Math.min((entry.mentions[0] ?? Infinity) - 1, entry.count > entry.mentions.length ? entry.seq : Infinity);
}

/** The user has seen the group up to this message. */
export function noteRead(groupId: string, { seq, timestamp }: Position): void {
  const before = seen.get(groupId);
  // A record with an earlier seq but a later time belongs to the history that followed a restore.
  if (before && seq <= before.seq && timestamp <= before.timestamp) return;
  seen.set(groupId, { seq, timestamp });
  unmarked.add(groupId);
  if (nextMarking === undefined) sendMarks();
}

/** Until the returned function is called, the user is at the end of this group, and nothing there is unread. */
export function watchEnd(groupId: string, last?: Position): () => void {
  if (last) noteRead(groupId, last);
  clearTally(groupId);
  watchedGroupId = groupId;
  return () => (watchedGroupId = "");
}

function sendMarks(): void {
  clearTimeout(nextMarking);
  nextMarking = undefined;
  if (!unmarked.size || !hub.online.peek()) return;
  for (const groupId of unmarked) {
    const { seq, timestamp } = seen.get(groupId)!;
    hub.call<UnreadEntry>("mark_read", { group_id: groupId, seq, as_of: timestamp }).then(takeCount, () => {});
  }
  unmarked.clear();
  nextMarking = setTimeout(sendMarks, MARKING_MS);
}

const tallyOf = (groupId: string) => tallies.peek().get(groupId) ?? NONE;
const setTally = (groupId: string, tally: Tally) => (tallies.value = new Map(tallies.peek()).set(groupId, tally));

function clearTally(groupId: string): void {
  if (tallyOf(groupId) !== NONE) setTally(groupId, NONE);
}

/** While a mark is due, the hub's count is out of date, and the answer to that mark will bring a new one. */
function takeCount(counted: UnreadEntry): void {
  const groupId = counted.group_id;
  if (groupId === watchedGroupId || unmarked.has(groupId)) return;
  if (!counted.count && tallyOf(groupId) === NONE) return;
  setTally(groupId, { counted, since: tallyOf(groupId).since.filter(({ seq }) => seq > counted.last_seq) });
}

async function fetchUnread(query: { group_id?: string; after?: string }) {
  const page = await hub.call<{ groups: UnreadEntry[]; next?: string }>("fetch_unread", query);
  page.groups.forEach(takeCount);
  return page;
}

async function countAll(after?: string): Promise<void> {
  const { next } = await fetchUnread({ after });
  if (next) await countAll(next);
}

/** The changes that come together, as in a purge, share one request. */
function recount(groupId: string): void {
  if (toRecount.has(groupId)) return;
  toRecount.add(groupId);
  setTimeout(() => (toRecount.delete(groupId), fetchUnread({ group_id: groupId }).catch(() => {})), 100);
}

function countNew(message: Message): void {
  const { group_id: groupId, seq } = message;
  if (groupId === watchedGroupId || message.removed || isMe(message.user_id)) return;
  const { counted, since } = tallyOf(groupId);
  if (seq <= counted.last_seq || !(message.to || joined.peek().has(groupId))) return;
  const concerns = concernsMe(message) || !!groups.peek().get(groupId)?.direct;
  if (since.length >= COUNTED && (!concerns || since.at(-1)!.concernsMe)) return;
  setTally(groupId, { counted, since: [...since, { seq, concernsMe: concerns }] });
}

// Each sign-in marks and counts afresh: a restore or the break may have lost marks, and more may be read elsewhere.
hub.onReady(() => {
  tallies.value = new Map();
  for (const groupId of seen.keys()) unmarked.add(groupId);
  sendMarks();
  countAll().catch(() => {});
});
hub.onChat(countNew);
hub.on("unread", takeCount);
hub.on("mentioned", (frame) => recount(frame.group_id));
for (const event of ["message_removed", "message_edited"] as const) {
  hub.on(event, (frame) => void (unread.peek().has(frame.group_id) && recount(frame.group_id)));
}
onGroupLost((groupId) => (clearTally(groupId), unmarked.delete(groupId), seen.delete(groupId)));

// News of joining in another tab can come later than the group's first messages.
let wasJoined = joined.peek();
joined.subscribe((now) => {
  const changed = [...now, ...wasJoined].filter((groupId) => now.has(groupId) !== wasJoined.has(groupId));
  if (hub.online.peek()) changed.forEach(recount);
  wasJoined = now;
});

// A phone may end a hidden tab with no warning, and on a reload Firefox closes the connection before it hides the tab.
addEventListener("beforeunload", sendMarks);
pageVisible.subscribe((isVisible) => isVisible || sendMarks());

effect(() => void (document.title = unreadTotal.value ? `(${countText(unreadTotal.value)}) Meadows` : "Meadows"));
