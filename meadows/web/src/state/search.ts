// A search and its hits, which follow edits, removals and superseded labels for as long as they are held.
import { batch, signal } from "@preact/signals";
import type { Question } from "../content/queries";
import * as hub from "../hub";
import { type Message, asEdited } from "../protocol";
import { distinctLabels, labelsAmong } from "./labelling";
import { drawerOpen, panel } from "./navigation";
import { reportFailure } from "./notice";
import { watchRemovals } from "./removals";

export class Search {
  readonly hits = signal<Message[]>([]);
  readonly busy = signal(false);
  readonly problem = signal("");
  /** How the last page ended, once one has come. */
  readonly end = signal<{ next: number | null; isComplete: boolean } | null>(null);

  private stopped = false;
  private readonly listeners = [
    watchRemovals(
      () => this.hits.peek(),
      (id) => (this.hits.value = this.hits.peek().filter((hit) => hit.id !== id)),
    ),
    hub.on("message_edited", (edit) => this.change(edit.message_id, (hit) => asEdited(hit, edit))),
    hub.on("labels_superseded", (frame) => void this.readLabels(frame.target_msg_id).catch(() => {})),
  ];

  constructor(
    readonly question: Question,
    private readonly limit = 30,
  ) {
    void this.findMore();
  }

  /** A page can be empty and still have more, so this goes on until it has something to show. */
  async findMore(): Promise<void> {
    if (this.busy.peek()) return;
    [this.busy.value, this.problem.value] = [true, ""];
    try {
      for (let goesOn = true; goesOn && !this.stopped;) {
        const end = this.end.peek();
        const page = await hub.read("search", { ...this.question, before: end?.next, limit: this.limit });
        batch(() => {
          this.hits.value = [...this.hits.peek(), ...page.messages];
          this.end.value = { next: page.next, isComplete: page.is_complete && end?.isComplete !== false };
        });
        goesOn = page.has_more && !page.messages.length;
      }
    } catch (problem) {
      reportFailure(problem, this.problem);
    }
    this.busy.value = false;
  }

  stop(): void {
    this.stopped = true;
    for (const stopListening of this.listeners) stopListening();
  }

  private change(id: string, changed: (hit: Message) => Message): void {
    if (this.hits.peek().some((hit) => hit.id === id))
      this.hits.value = this.hits.peek().map((hit) => (hit.id === id ? changed(hit) : hit));
  }

  /** A hit does not say who applied its labels, and another identity's copy of the superseded one may stand. */
  private async readLabels(id: string): Promise<void> {
    const hit = this.hits.peek().find((each) => each.id === id);
    if (!hit) return;
    const { messages } = await hub.read("fetch_messages", { group_id: hit.group_id, message_ids: [id] });
    const standing = distinctLabels(messages.flatMap(labelsAmong(messages)).filter((label) => !label.superseded));
    const labels: Message["labels"] = standing.map((each) => [each.origin, each.label, each.semver, each.metadata]);
    this.change(id, (now) => ({ ...now, labels }));
  }
}

/** The search outlives its panel, because on a phone the panel closes when a hit is opened. */
export const latestSearch = signal<Search | null>(null);

export function find(question: Question): void {
  latestSearch.peek()?.stop();
  latestSearch.value = new Search(question);
  drawerOpen.value = false;
  if (panel.peek()?.kind !== "search") panel.value = { kind: "search" };
}
