// Keeps what the hub has not yet accepted in the browser's storage. If this tab closes, the next one sends it.
import { signal } from "@preact/signals";
import * as hub from "../hub";
import { onGroupLost } from "./directory";
import { me } from "./session";
import { ownPrefix, recall, recallAll, remember } from "./storage";

export interface UnsentItem {
  id: string;
  groupId: string;
  refusal?: string;
}

/** Each item has its own key in the storage, so that tabs do not write over each other's. */
export class Unsent<Each extends UnsentItem> {
  /** Oldest first. */
  readonly items = signal<Each[]>([]);

  constructor(
    private readonly kind: string,
    send: (item: Each) => void,
  ) {
    hub.onFirstSignIn(() => {
      this.items.value = recallAll<Each>(this.keyFor(""));
      for (const item of this.items.peek()) if (!item.refusal) send(item);
    });
    addEventListener("storage", ({ key }) => {
      const settled = this.items.peek().find(({ id }) => key?.endsWith(this.keyFor(id)) && !recall(this.keyFor(id)));
      if (settled) this.drop(settled.id);
    });
    onGroupLost((groupId) => {
      for (const item of this.items.peek()) if (item.groupId === groupId && item.refusal) this.drop(item.id);
    });
  }

  put(item: Each): void {
    const all = this.items.peek();
    const at = all.findIndex(({ id }) => id === item.id);
    this.items.value = at < 0 ? [...all, item] : all.with(at, item);
    remember(this.keyFor(item.id), item);
  }

  drop(id: string): void {
    this.items.value = this.items.peek().filter((item) => item.id !== id);
    remember(this.keyFor(id), null);
  }

  private keyFor(id: string): string {
    return `${ownPrefix(me.peek()?.user_id)}${this.kind}:${id}`;
  }
}
