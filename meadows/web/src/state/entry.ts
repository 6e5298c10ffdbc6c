import { type Signal, signal } from "@preact/signals";
import {
  type Edit,
  type Label,
  type LogRecord,
  type Message,
  type Superseding,
  asEdited,
  asRemoved,
  formHandling,
  isFormLabel,
  labelKey,
  labelsOn,
} from "../protocol";
import { type AppliedLabel, applicationKey, distinctLabels } from "./labelling";

/** A chat message and what has been said about it. Applying a change twice does no harm. */
export class Entry {
  /** Rises when the labels or reactions change. Copying them instead would cost the square of their number. */
  readonly revision = signal(0);
  /** A reaction that was taken back is dropped from here. The key is the reaction's id. */
  readonly reactions = new Map<string, Message>();
  /** Something that only this user is told, such as a refusal. */
  readonly notice = signal("");
  private readonly applied = new Map<string, AppliedLabel>();
  private readonly current: Signal<Message>;

  constructor(message: Message) {
    this.current = signal(message);
    this.addLabels(labelsOn(message), message.user_id);
  }

  get message(): Message {
    return this.current.value;
  }

  /** Superseded labels are left out. */
  get labels(): AppliedLabel[] {
    return distinctLabels([...this.applied.values()]);
  }

  get isForm(): boolean {
    return labelsOn(this.message).some(isFormLabel);
  }

  /** Starts again from a fresh copy of the message. The caller then adds the labels and reactions that came with it. */
  reset(message: Message): void {
    this.current.value = message;
    this.applied.clear();
    this.reactions.clear();
    this.addLabels(labelsOn(message), message.user_id);
    this.revise();
  }

  /** Drops the text of a removed message, whether that is this one or the one that it quotes. */
  dropTextOf(removedId: string): void {
    const { id, quoted_message: quote } = this.message;
    if (id === removedId) this.current.value = asRemoved(this.message);
    else if (quote?.id === removedId)
      this.current.value = { ...this.message, quoted_message: { ...quote, content: "", removed: true } };
  }

  /** Takes the new text, whether it is this message's or that of the one it quotes. */
  edit(edit: Edit): void {
    const { id, quoted_message: quote } = this.message;
    if (id === edit.message_id) this.current.value = asEdited(this.message, edit);
    else if (quote?.id === edit.message_id && !quote.removed)
      this.current.value = { ...this.message, quoted_message: { ...quote, content: edit.content } };
  }

  close(): void {
    this.current.value = { ...this.message, closed: true };
  }

  /** A form's own labels say how to show and answer it. They are not facts about it, and are left out. */
  addLabels(labels: Label[], appliedBy: string): void {
    for (const label of labels) {
      const application = applicationKey(appliedBy, label);
      const isAnswerLabel = labelKey(label) === JSON.stringify(formHandling(this.message).answer_label);
      if (this.applied.has(application) || isFormLabel(label) || isAnswerLabel) continue;
      this.applied.set(application, { ...label, appliedBy });
      this.revise();
    }
  }

  supersede(labels: Superseding["labels"]): void {
    for (const label of labels) this.applied.delete(applicationKey(label.applied_by, label));
    this.revise();
  }

  addReaction(reaction: Message): void {
    this.reactions.set(reaction.id, reaction);
    this.revise();
  }

  takeBackReaction(id: string): void {
    if (this.reactions.delete(id)) this.revise();
  }

  private revise(): void {
    this.revision.value = this.revision.peek() + 1;
  }
}

/** Applies a record to the entries that it is about. A record of any other kind is ignored. */
export function applyRecord(record: LogRecord, entries: ReadonlyMap<string, Entry>): void {
  if (record.event === "label_assigned") {
    entries.get(record.target_msg_id)?.addLabels(record.labels, record.applied_by);
  } else if (record.event === "labels_superseded") {
    entries.get(record.target_msg_id)?.supersede(record.labels);
  } else if (record.event === "message_removed") {
    for (const entry of entries.values()) entry.dropTextOf(record.message_id);
  } else if (record.event === "message_edited") {
    for (const entry of entries.values()) entry.edit(record);
  } else if (record.event === "form_closed") {
    entries.get(record.message_id)?.close();
  } else if (record.event === "reaction_removed") {
    entries.get(record.target_message_id)?.takeBackReaction(record.reaction_id);
  } else if (!record.event && record.type === "reaction") {
    const entry = entries.get(record.target_message_id ?? "");
    if (record.removed) entry?.takeBackReaction(record.id);
    else entry?.addReaction(record);
  }
}
