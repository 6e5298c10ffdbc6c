// The groups, who is in them, and the bots.
import { signal } from "@preact/signals";
import * as hub from "../hub";
import { type Bot, GENERAL, type Group, type Member } from "../protocol";

export const groups = signal<ReadonlyMap<string, Group>>(new Map());
export const joined = signal<ReadonlySet<string>>(new Set());
export const members = signal<ReadonlyMap<string, Member[]>>(new Map());
export const bots = signal<Bot[]>([]);

/** Also how a member asks who else is there. `after` spares us a page of history that we would not use. */
export const join = (groupId: string) => hub.call("join_group", { group_id: groupId, after: Number.MAX_SAFE_INTEGER });

export async function createGroup(id: string, description: string): Promise<string> {
  const { group_id } = await hub.call<{ group_id: string }>("create_group", { group_id: id, description });
  setJoined(group_id, true);
  return group_id;
}

function list(all: Group[]): void {
  const rank = (group: Group) => (group.id === GENERAL ? "" : group.name);
  groups.value = new Map(all.toSorted((a, b) => rank(a).localeCompare(rank(b))).map((group) => [group.id, group]));
}

function setJoined(groupId: string, isMember: boolean): void {
  if (joined.value.has(groupId) === isMember) return;
  joined.value = new Set(isMember ? [...joined.value, groupId] : [...joined.value].filter((id) => id !== groupId));
}

function noteMembers(frame: { group_id: string; members: Member[] }): void {
  members.value = new Map(members.value).set(frame.group_id, frame.members);
  setJoined(frame.group_id, true); // only members are told, so another tab's joining shows here too
}

hub.on("authenticated", (identity) => {
  list(identity.groups);
  joined.value = new Set(identity.memberships);
});
hub.on("group_list", (frame) => list(frame.groups));
hub.on("group_created", (group) => list([...groups.value.values(), group]));
hub.on("group_deleted", ({ group_id }) => {
  setJoined(group_id, false);
  list([...groups.value.values()].filter((group) => group.id !== group_id));
});
hub.on("joined_group", noteMembers);
hub.on("members_updated", noteMembers);
hub.on("left_group", ({ group_id }) => setJoined(group_id, false));
hub.on("bot_list", (frame) => (bots.value = frame.bots.toSorted((a, b) => a.name.localeCompare(b.name))));
