// The people and bots that the page knows of, and finding one by a handle.
import { computed, signal } from "@preact/signals";
import { fullName, sameHandle } from "../content/names";
import * as hub from "../hub";
import { type Account, type Person, botId, handleOf } from "../protocol";
import { bots, groups, members } from "./directory";
import { go } from "./navigation";
import { isMe, may } from "./session";

/** The hub's whole list, which only a moderator has. */
export const accounts = signal<Account[]>([]);

export const personOf = (account: Account): Person => ({ user_id: account.user_id, username: account.name });

const known = computed(() => {
  const all: Person[] = [
    ...accounts.value.map(personOf),
    ...[...groups.value.values()].flatMap((group) => group.direct ?? []),
    ...[...members.value.values()].flat(),
    ...bots.value.map((bot) => ({ user_id: botId(bot), username: bot.name })),
  ];
  return new Map(all.map((person) => [person.user_id, person]));
});

/** These can be written to or added. Only a moderator is told who has been revoked. */
export const reachable = computed(() => {
  const revoked = new Set(accounts.value.filter((each) => each.status === "revoked").map((each) => each.user_id));
  return [...known.value.values()].filter((person) => !revoked.has(person.user_id));
});

export const isHandle = (written: string): boolean =>
  ["all", ...[...known.peek().keys()].map(handleOf)].some((handle) => sameHandle(handle, written));

export const nameOf = (userId: string): string =>
  fullName(known.value.get(userId) ?? { user_id: userId, username: handleOf(userId) });

async function accountsAfter(after?: string): Promise<Account[]> {
  const { people, has_more } = await hub.call<{ people: Account[]; has_more: boolean }>("list_people", { after });
  return has_more ? people.concat(await accountsAfter(people.at(-1)!.user_id)) : people;
}

/** No frame announces an invite or a revocation, so whatever shows the list asks for it. */
export function reloadAccounts(): void {
  if (may("moderate"))
    accountsAfter()
      .then((all) => (accounts.value = all))
      .catch(() => {});
}

/** Finds those whom this identity invited, those whom they invited, and so on. */
export function invitedThrough(userId: string): Account[] {
  const guests = Map.groupBy(accounts.value, (account) => account.invited_by);
  const found = new Set(guests.get(userId));
  for (const guest of found) for (const next of guests.get(guest.user_id) ?? []) found.add(next);
  return [...found].filter((each) => each.status !== "revoked" && each.user_id !== userId && !isMe(each.user_id));
}

/** Acts on whoever has this handle. The page may not know them, so each id that it could mean is tried. */
export async function actOnHandle<Result>(
  typed: string,
  act: (userId: string) => Promise<Result>,
  roles = ["user", "bot"],
): Promise<Result> {
  const handle = typed.trim().replace(/^@/, "").normalize("NFC");
  const alike = [...known.peek().keys()].map(handleOf).filter((each) => sameHandle(each, handle));
  for (const spelling of new Set([handle, ...alike, handle.toLowerCase()])) {
    for (const role of spelling ? roles : []) {
      try {
        return await act(`${role}-${spelling}`);
      } catch (problem) {
        if (!hub.isRefusal(problem, "unknown_user")) throw problem;
      }
    }
  }
  const nobody = roles.includes("user") ? "Nobody" : "No bot";
  throw new Error(`${nobody} here has the handle @${handle}. Check its spelling.`);
}

export async function openDirect(userId: string): Promise<void> {
  go((await hub.call<{ group_id: string }>("open_direct", { user_id: userId })).group_id);
}
