import { signal } from "@preact/signals";
import * as hub from "../hub";
import type { Frames } from "../protocol";
import { isMe } from "./session";

const SHOWN_MS = 4_000;
const REPEAT_MS = 2_000;

export const typists = signal<Frames["user_typing"][]>([]);

let announcedAt = -Infinity;

export function announceTyping(groupId: string): void {
  if (performance.now() - announcedAt < REPEAT_MS) return;
  announcedAt = performance.now();
  hub.tell("typing", { group_id: groupId });
}

function drop(matches: (typist: Frames["user_typing"]) => boolean): void {
  if (typists.value.some(matches)) typists.value = typists.value.filter((typist) => !matches(typist));
}

hub.on("user_typing", (typist) => {
  if (isMe(typist.user_id)) return;
  typists.value = [...typists.value.filter((other) => other.user_id !== typist.user_id), typist];
  setTimeout(() => drop((other) => other === typist), SHOWN_MS);
});

hub.on("message", (message) => drop((typist) => typist.user_id === message.user_id));
