import { signal } from "@preact/signals";
import { type Label, type Message, formHandling, identityOf, isFormLabel, labelsOn } from "../protocol";

export interface AppliedLabel extends Label {
  appliedBy: string;
}

/** A chat message and what has been said about it. Each change may be applied twice, to no effect. */
export class Entry {
  readonly removed = signal(false);
  readonly labels = signal<ReadonlyMap<string, AppliedLabel>>(new Map());
  /** By the reaction's id. One that was taken back stays, so that an older copy cannot revive it. */
  readonly reactions = signal<ReadonlyMap<string, Message>>(new Map());
  /** Something that only this user is told, such as a refusal. */
  readonly notice = signal("");
  readonly isForm: boolean;
  /** A form's own labels say how to show and answer it, and are not facts about it. */
  private readonly plumbing = new Set<string>();

  constructor(readonly message: Message) {
    const own = labelsOn(message);
    this.isForm = own.some(isFormLabel);
    for (const label of own.filter(isFormLabel)) this.plumbing.add(identityOf(label));
    this.plumbing.add(JSON.stringify(formHandling(message).answer_label ?? null));
    this.removed.value = message.removed;
    this.addLabels(own, message.user_id);
  }

  addLabels(labels: Label[], appliedBy: string): void {
    const known = this.labels.peek();
    const fresh = labels
      .map((label): [string, AppliedLabel] => [identityOf(label), { ...label, appliedBy }])
      .filter(([identity]) => !known.has(identity) && !this.plumbing.has(identity));
    if (fresh.length) this.labels.value = new Map([...known, ...fresh]);
  }

  addReaction(reaction: Message): void {
    const known = this.reactions.peek().get(reaction.id);
    if (known && (known.removed || !reaction.removed)) return;
    this.reactions.value = new Map(this.reactions.peek()).set(reaction.id, reaction);
  }

  takeBackReaction(id: string): void {
    const known = this.reactions.peek().get(id);
    if (known) this.addReaction({ ...known, removed: true });
  }
}
