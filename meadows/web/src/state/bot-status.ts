// Why a bot has not answered one of the user's commands or form answers.
import { signal } from "@preact/signals";
import * as hub from "../hub";
import type { Frames } from "../protocol";

export type BotStatus = Frames["bot_status"];

/** The key is the id of the command or answer. One answer can be for several bots. */
export const statuses = signal<ReadonlyMap<string, BotStatus[]>>(new Map());

export const isWaiting = ({ status }: BotStatus): boolean => status === "away" || status === "held";

function note(frame: BotStatus): void {
  const others = (statuses.value.get(frame.message_id) ?? []).filter((each) => each.bot_name !== frame.bot_name);
  const all = new Map(statuses.value).set(frame.message_id, frame.status === "delivered" ? others : [...others, frame]);
  if (!all.get(frame.message_id)!.length) all.delete(frame.message_id);
  statuses.value = all;
}

hub.on("bot_status", note);

// This frame names no message, but it comes straight after the one that caused it.
let newestMessageId = "";
hub.onChat((message) => (newestMessageId = message.id));
hub.on("bot_not_found", (frame) => note({ ...frame, message_id: newestMessageId, status: "dropped" }));

// After each sign-in the hub says again what still waits.
hub.on("authenticated", () => {
  statuses.value = new Map([...statuses.value].map(([id, all]) => [id, all.filter((each) => !isWaiting(each))]));
});
