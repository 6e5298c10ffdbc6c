import { signal } from "@preact/signals";
import { type Label, type Message, formHandling, identityOf, isFormLabel, labelsOn } from "../protocol";

export interface AppliedLabel extends Label {
  appliedBy: string;
}

/** A chat message and what has been said about it. Each change may be applied twice, to no effect. */
export class Entry {
  readonly removed = signal(false);
  /** Rises when the labels or reactions change. Copying them instead would cost the square of their number. */
  readonly revision = signal(0);
  readonly labels = new Map<string, AppliedLabel>();
  /** By the reaction's id. One that was taken back stays, so that an older copy cannot revive it. */
  readonly reactions = new Map<string, Message>();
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
    for (const label of labels) {
      const identity = identityOf(label);
      if (this.labels.has(identity) || this.plumbing.has(identity)) continue;
      this.labels.set(identity, { ...label, appliedBy });
      this.revise();
    }
  }

  addReaction(reaction: Message): void {
    const known = this.reactions.get(reaction.id);
    if (known && (known.removed || !reaction.removed)) return;
    this.reactions.set(reaction.id, reaction);
    this.revise();
  }

  takeBackReaction(id: string): void {
    const known = this.reactions.get(id);
    if (known) this.addReaction({ ...known, removed: true });
  }

  private revise(): void {
    this.revision.value = this.revision.peek() + 1;
  }
}
