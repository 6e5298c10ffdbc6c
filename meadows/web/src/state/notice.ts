import { type Signal, signal } from "@preact/signals";
import * as hub from "../hub";

/** News for this user alone. It stays above the chat until it is dismissed or replaced. */
export const notice = signal("");

/** Refusals that stop being true by themselves, by where they are shown. */
const passing = new Map<Signal<string>, string>();

/** A request that has no dialog or row of its own shows its refusal above the chat. */
export function reportFailure(problem: unknown, where = notice): void {
  where.value = hub.reasonOf(problem);
  if (hub.isOffline(problem) || hub.isRefusal(problem, "unknown_group")) passing.set(where, where.peek());
}

function withdraw(): void {
  for (const [where, text] of passing) if (where.peek() === text) where.value = "";
  passing.clear();
}

hub.onReady(withdraw);
hub.on("group_created", withdraw);
