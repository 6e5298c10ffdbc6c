// What the user has typed into forms, and answers that the hub has not yet accepted. Both outlive a reload.
import { signal } from "@preact/signals";
import type { Values } from "../content/form-fields";
import * as hub from "../hub";
import { type Fields, type Message, newMessageId } from "../protocol";
import { timeline } from "./conversation";
import { onLost, readable } from "./directory";
import { me } from "./session";
import { recall, remember } from "./storage";

export interface Unsent {
  id: string;
  groupId: string;
  fields: Fields;
  refusal?: string;
}

interface Saved {
  typed: [formId: string, groupId: string, values: [string, string[]][]][];
  unsent: [formId: string, Unsent][];
}

/** By the form's id. */
export const unsent = signal<ReadonlyMap<string, Unsent>>(new Map());
const typed = new Map<string, { groupId: string; values: Values }>();

const storageKey = () => `answers:${me.peek()?.user_id}`;

/** Only the fields that the user has touched. The others follow the form when it is edited. */
export const typedInto = (form: Message): Values => typed.get(form.id)?.values ?? new Map();

export function noteTyped(form: Message, name: string, value: string[]): void {
  typed.set(form.id, { groupId: form.group_id, values: typedInto(form).set(name, value) });
  save();
}

export function forgetTyped(formId: string): void {
  if (typed.delete(formId)) save();
}

export function sendAnswer(form: Message, fields: Fields): void {
  typed.delete(form.id);
  void deliver(form.id, { id: newMessageId(), groupId: form.group_id, fields });
}

async function deliver(formId: string, answer: Unsent): Promise<void> {
  setUnsent(formId, answer);
  try {
    await hub.deliver("form_submission", { id: answer.id, reply_to: formId, form_data: answer.fields });
    await timeline.value.refresh(formId);
    setUnsent(formId, null);
  } catch (problem) {
    setUnsent(formId, { ...answer, refusal: hub.reasonOf(problem) });
  }
}

function setUnsent(formId: string, answer: Unsent | null): void {
  const all = new Map(unsent.value);
  if (answer) all.set(formId, answer);
  else all.delete(formId);
  unsent.value = all;
  save();
}

function save(): void {
  const saved: Saved = {
    typed: [...typed].map(([formId, { groupId, values }]) => [formId, groupId, [...values]]),
    unsent: [...unsent.peek()],
  };
  remember(storageKey(), saved, "sessionStorage");
}

hub.on("message_removed", (frame) => forgetTyped(frame.message_id));

onLost((lost) => {
  for (const [formId, { groupId }] of typed) if (groupId === lost) forgetTyped(formId);
  for (const [formId, { groupId }] of unsent.value) if (groupId === lost) setUnsent(formId, null);
});

const stopRestoring = hub.on("authenticated", () => {
  stopRestoring();
  const saved = recall<Saved>(storageKey(), "sessionStorage");
  for (const [formId, groupId, values] of saved?.typed ?? []) {
    if (readable.value.has(groupId)) typed.set(formId, { groupId, values: new Map(values) });
  }
  for (const [formId, answer] of saved?.unsent ?? []) {
    if (answer.refusal) setUnsent(formId, answer);
    else void deliver(formId, answer);
  }
});
