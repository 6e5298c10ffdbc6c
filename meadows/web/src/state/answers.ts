// What the user has typed into forms, and answers that the hub has not yet accepted. Both outlive a reload.
import { computed } from "@preact/signals";
import type { Values } from "../content/form-fields";
import * as hub from "../hub";
import { type Fields, type Message, newMessageId } from "../protocol";
import { timeline } from "./conversation";
import { deliver } from "./delivery";
import { onGroupLost, readable } from "./directory";
import { me } from "./session";
import { recall, remember } from "./storage";
import { Unsent, type UnsentItem } from "./unsent";

export interface UnsentAnswer extends UnsentItem {
  formId: string;
  fields: Fields;
}

type Saved = [formId: string, groupId: string, values: [string, string[]][]];

const waiting = new Unsent<UnsentAnswer>("answer", send);

/** Each form's latest unsent answer is kept under the form's id. */
export const unsentAnswers = computed(() => new Map(waiting.items.value.map((answer) => [answer.formId, answer])));
const typed = new Map<string, { groupId: string; values: Values }>();

const storageKey = () => `typed:${me.peek()?.user_id}`;

/** Only the fields that the user has touched are kept, so that the others follow an edit of the form. */
export const typedInto = (form: Message): Values => typed.get(form.id)?.values ?? new Map();

export function noteTyped(form: Message, name: string, value: string[]): void {
  typed.set(form.id, { groupId: form.group_id, values: typedInto(form).set(name, value) });
  save();
}

export function forgetTyped(formId: string): void {
  if (typed.delete(formId)) save();
}

export function sendAnswer(form: Message, fields: Fields): void {
  forgetTyped(form.id);
  const earlier = unsentAnswers.peek().get(form.id);
  if (earlier?.refusal) waiting.drop(earlier.id);
  void send({ id: newMessageId(), formId: form.id, groupId: form.group_id, fields });
}

async function send(answer: UnsentAnswer): Promise<void> {
  waiting.put(answer);
  try {
    await deliver("form_submission", { id: answer.id, reply_to: answer.formId, form_data: answer.fields });
    await timeline.value.refresh(answer.formId);
    waiting.drop(answer.id);
  } catch (problem) {
    if (readable.peek().has(answer.groupId)) waiting.put({ ...answer, refusal: hub.reasonOf(problem) });
    else waiting.drop(answer.id);
  }
}

function save(): void {
  const saved = [...typed].map(([formId, { groupId, values }]): Saved => [formId, groupId, [...values]]);
  remember(storageKey(), saved, "sessionStorage");
}

hub.on("message_removed", (frame) => forgetTyped(frame.message_id));

onGroupLost((lost) => {
  for (const [formId, { groupId }] of typed) if (groupId === lost) forgetTyped(formId);
});

hub.onFirstSignIn(() => {
  for (const [formId, groupId, values] of recall<Saved[]>(storageKey(), "sessionStorage") ?? []) {
    if (readable.value.has(groupId)) typed.set(formId, { groupId, values: new Map(values) });
  }
});
