// The groups, who is in them, and the bots.
import { batch, computed, effect, signal, untracked } from "@preact/signals";
import * as hub from "../hub";
import { type Bot, GENERAL, type Group, type Member, type Person, botId } from "../protocol";
import { isMe } from "./session";

export const groups = signal<ReadonlyMap<string, Group>>(new Map());
export const joined = signal<ReadonlySet<string>>(new Set());
export const members = signal<ReadonlyMap<string, Member[]>>(new Map());
export const bots = signal<Bot[]>([]);

/** A moderator is told of private groups too, but reads only those that they are in. */
export const readable = computed(() => {
  const all = [...groups.value.values()];
  return new Set(all.filter((group) => !group.private || joined.value.has(group.id)).map((group) => group.id));
});

const lossListeners = new Set<(groupId: string) => void>();

/**
 * Listens for a group that can no longer be read, because it was deleted or is private and the user is out of it.
 * That may have happened while the connection was down. Returns the function that stops listening.
 */
export function onGroupLost(listener: (groupId: string) => void): () => void {
  lossListeners.add(listener);
  return () => void lossListeners.delete(listener);
}

let wasReadable = new Set<string>();

effect(() => {
  const lost = [...wasReadable].filter((groupId) => !readable.value.has(groupId));
  wasReadable = readable.value;
  untracked(() => lost.forEach((groupId) => lossListeners.forEach((listener) => listener(groupId))));
});

/** A member joins again to get the list of members. `after` spares us a page of history that we would not use. */
export const join = (groupId: string) => hub.call("join_group", { group_id: groupId, after: Number.MAX_SAFE_INTEGER });

export const otherIn = (group: Group): Person | undefined => group.direct?.find((person) => !isMe(person.user_id));

export const titleOf = (group: Group): string => otherIn(group)?.username ?? group.name;

/** Returns `#name`, or the other person's name. A group that the page does not know goes by its id. */
export function placeName(groupId: string): string {
  const group = groups.value.get(groupId);
  return group?.direct ? titleOf(group) : `#${group?.name ?? groupId}`;
}

export const memberIds = (group: Group) => new Set(members.value.get(group.id)?.map((member) => member.user_id));

export const botWithId = (userId?: string): Bot | undefined => bots.value.find((bot) => botId(bot) === userId);

/** In an open group a connected bot answers a mention whether or not it is a member. */
export function botsReachableIn(group: Group): Bot[] {
  const inside = memberIds(group);
  return bots.value.filter((bot) => !group.private || inside.has(botId(bot)));
}

function setGroups(all: Group[]): void {
  const rank = (group: Group) => (group.id === GENERAL ? "" : titleOf(group));
  groups.value = new Map(all.toSorted((a, b) => rank(a).localeCompare(rank(b))).map((group) => [group.id, group]));
}

function setJoined(groupId: string, isMember: boolean): void {
  if (joined.value.has(groupId) === isMember) return;
  joined.value = new Set(isMember ? [...joined.value, groupId] : [...joined.value].filter((id) => id !== groupId));
}

function noteMembers(frame: { group_id: string; members: Member[] }): void {
  members.value = new Map(members.value).set(frame.group_id, frame.members);
  setJoined(frame.group_id, true); // Only members get the list, so this also notices a join in another tab.
}

onGroupLost((groupId) => (members.value = new Map([...members.value].filter(([id]) => id !== groupId))));

hub.on("authenticated", (identity) =>
  batch(() => {
    setGroups(identity.groups);
    joined.value = new Set(identity.memberships);
  }),
);
hub.on("group_list", (frame) => setGroups(frame.groups));
hub.on("group_created", (group) => {
  if (group.direct || isMe(group.created_by)) setJoined(group.id, true);
  setGroups([...groups.value.values(), group]);
});
hub.on("group_deleted", ({ group_id }) => {
  setGroups([...groups.value.values()].filter((group) => group.id !== group_id));
  setJoined(group_id, false);
});
hub.on("joined_group", noteMembers);
hub.on("members_updated", noteMembers);
hub.on("member_added", ({ group_id }) => setJoined(group_id, true));
hub.on("left_group", ({ group_id }) => setJoined(group_id, false));
hub.on("bot_list", (frame) => (bots.value = frame.bots.toSorted((a, b) => a.name.localeCompare(b.name))));
