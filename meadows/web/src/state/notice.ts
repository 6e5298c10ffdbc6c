import { type Signal, signal } from "@preact/signals";
import * as hub from "../hub";

/** News for this user alone. It stays above the chat until it is dismissed or replaced. */
export const notice = signal("");

/** These refusals stop being true when the connection or the group is back. The key is where each is shown. */
const temporary = new Map<Signal<string>, string>();

/** A request that has no dialog or row of its own shows its refusal above the chat. */
export function reportFailure(problem: unknown, where = notice): void {
  where.value = hub.reasonOf(problem);
  if (hub.isOffline(problem) || hub.isRefusal(problem, "unknown_group")) temporary.set(where, where.peek());
}

function clearTemporary(): void {
  for (const [where, text] of temporary) if (where.peek() === text) where.value = "";
  temporary.clear();
}

hub.onReady(clearTemporary);
hub.on("group_created", clearTemporary);
