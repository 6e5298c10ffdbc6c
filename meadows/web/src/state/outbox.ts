// Messages that the hub has not yet accepted. They outlive a lost connection and a reload.
import { signal } from "@preact/signals";
import * as hub from "../hub";
import { newMessageId } from "../protocol";
import { me } from "./session";
import { recall, remember } from "./storage";

export interface Outgoing {
  id: string;
  groupId: string;
  content: string;
  quotedId?: string;
  to?: string[];
  refusal?: string;
}

export const outbox = signal<Outgoing[]>([]);

const storageKey = () => `outbox:${me.peek()?.user_id}`;

export function post(message: Omit<Outgoing, "id">): void {
  send({ id: newMessageId(), ...message });
}

export function send(outgoing: Outgoing): void {
  const { id, groupId, content, quotedId, to } = outgoing;
  store([...others(id), { ...outgoing, refusal: undefined }]);
  hub.deliver("message", { id, group_id: groupId, content, to, quoted_message: quotedId && { id: quotedId } }).then(
    () => discard(id),
    (problem) =>
      store(outbox.value.map((each) => (each.id === id ? { ...each, refusal: hub.reasonOf(problem) } : each))),
  );
}

export function discard(id: string): void {
  store(others(id));
}

const others = (id: string) => outbox.value.filter((each) => each.id !== id);

function store(all: Outgoing[]): void {
  outbox.value = all;
  remember(storageKey(), all, "sessionStorage");
}

const stopRestoring = hub.on("authenticated", () => {
  stopRestoring();
  outbox.value = recall<Outgoing[]>(storageKey(), "sessionStorage") ?? [];
  for (const outgoing of outbox.value) if (!outgoing.refusal) send(outgoing);
});
