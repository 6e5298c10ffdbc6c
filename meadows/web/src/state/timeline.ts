// A window on one group's history: an unbroken run of its chat messages, of bounded length.
//
// Reads run one at a time. Live records that arrive during one wait for it and are then applied over its
// result, which is safe because applying a record twice changes nothing.
import { batch, signal } from "@preact/signals";
import * as hub from "../hub";
import { type Fields, type LogRecord, type Page, isChat } from "../protocol";
import { Entry } from "./entry";
import { oncePerPaint } from "./painting";

const PAGE = 50;
const KEPT_WHILE_FOLLOWING = 120;
const KEPT = 400;

export class Timeline {
  readonly shown = signal({ entries: [] as Entry[], hasOlder: false, hasNewer: false, loaded: false });
  readonly problem = signal("");
  /** The reader is at the newest message, and the view should stay there. */
  readonly following = signal(true);
  /** The message that a link or a quote led to. */
  readonly target = signal<{ id: string } | null>(null);

  private entries: Entry[] = [];
  private byId = new Map<string, Entry>();
  /** Every chat message from the first entry up to this seq is here. */
  private through = 0;
  private hasOlder = false;
  private hasNewer = false;
  private loaded = false;
  /** No live message has been missed since the last read that reached the end of the log. */
  private attached = false;
  private waiting: LogRecord[] = [];
  private reads = Promise.resolve();
  private readsDue = 0;
  private readonly publishSoon = oncePerPaint(() => this.publish());

  constructor(readonly groupId: string) {}

  find(id: string): Entry | undefined {
    return this.byId.get(id);
  }

  receive(record: LogRecord): void {
    if (this.readsDue) return void this.waiting.push(record);
    if (!isChat(record)) return this.annotate(record);
    if (!this.attached || record.seq <= this.through) return;
    this.append([record]);
    this.through = record.seq;
    if (this.following.peek()) this.dropOldest(KEPT_WHILE_FOLLOWING);
    else this.dropNewest(KEPT);
    this.publishSoon();
  }

  /** Live delivery has stopped. `resume` makes up for what is missed. */
  detach(): void {
    this.attached = false;
  }

  resume(): void {
    this.inTurn(async () => {
      this.detach(); // a read that was under way at the break may have attached since
      if (!this.loaded && this.target.peek()) return this.readAround(this.target.peek()!.id);
      if (!this.entries.length || !(await this.readAnnotations(this.entries))) return this.readLatest();
      if (this.hasNewer) return;
      await this.readNewer();
      if (this.hasNewer && this.following.peek()) await this.readLatest();
    });
  }

  showLatest(): void {
    this.target.value = null;
    if (this.hasNewer) this.inTurn(() => this.readLatest());
    else this.following.value = true;
  }

  showMessage(id: string): void {
    this.following.value = false;
    this.target.value = { id };
    if (this.loaded && !this.byId.has(id)) this.inTurn(() => this.readAround(id));
  }

  showOlder(): void {
    if (this.readsDue || !this.hasOlder) return;
    this.inTurn(async () => {
      const page = await this.history({ before: this.entries[0]?.message.seq, limit: PAGE });
      this.entries.unshift(...this.enter(page.messages));
      this.hasOlder = page.has_more;
      this.dropNewest(KEPT);
    });
  }

  showNewer(): void {
    if (!this.readsDue && this.hasNewer) this.inTurn(() => this.readNewer());
  }

  private inTurn(read: () => Promise<void>): void {
    this.readsDue++;
    this.reads = this.reads.then(read).then(
      () => this.finishRead(""),
      (problem) => this.finishRead(hub.isOffline(problem) ? "" : hub.reasonOf(problem)),
    );
  }

  private finishRead(problem: string): void {
    this.readsDue--;
    batch(() => {
      if (problem) this.problem.value = problem;
      for (const record of this.waiting.splice(0)) this.receive(record);
      this.publish();
    });
  }

  private history(query: Fields): Promise<Page> {
    return hub.read("fetch_history", { group_id: this.groupId, ...query });
  }

  private async readLatest(): Promise<void> {
    const page = await this.history({ limit: PAGE });
    this.replace(page, page.last_seq);
    this.following.value = true;
  }

  private async readAround(id: string): Promise<void> {
    const found = (await hub.read("fetch_messages", { group_id: this.groupId, message_ids: [id] })).messages.find(
      isChat,
    );
    if (!found) {
      this.problem.value = "That message is not in this group.";
      return this.readLatest();
    }
    this.replace(await this.history({ before: found.seq + 1, limit: PAGE }), found.seq);
    await this.readNewer();
  }

  private async readNewer(): Promise<void> {
    const page = await this.history({ after: this.through, limit: PAGE });
    const added = this.append(page.messages);
    this.through = page.has_more ? page.messages.at(-1)!.seq : page.last_seq;
    this.hasNewer = page.has_more;
    this.attached = !page.has_more;
    this.dropOldest(KEPT);
    if (page.has_more) await this.readAnnotations(added); // theirs may lie beyond this page
  }

  /** False if the log no longer has these messages, as when the group was made anew. */
  private async readAnnotations(entries: Entry[]): Promise<boolean> {
    for (let left = entries; left.length;) {
      const page = await this.history({ before: left.at(-1)!.message.seq + 1, limit: left.length });
      const chat = page.messages.filter(isChat);
      if (chat.at(-1)?.id !== left.at(-1)!.message.id) return false;
      for (const record of page.messages) this.annotate(record);
      left = left.slice(0, -chat.length);
    }
    return true;
  }

  private replace(page: Page, through: number): void {
    this.byId.clear();
    this.entries = this.enter(page.messages);
    this.through = through;
    this.hasOlder = page.has_more;
    this.attached = through === page.last_seq;
    this.hasNewer = !this.attached;
    this.loaded = true;
  }

  private append(records: LogRecord[]): Entry[] {
    const added = this.enter(records);
    this.entries.push(...added);
    return added;
  }

  private enter(records: LogRecord[]): Entry[] {
    const added = records.filter(isChat).map((message) => new Entry(message));
    for (const entry of added) this.byId.set(entry.message.id, entry);
    for (const record of records) this.annotate(record);
    return added;
  }

  private annotate(record: LogRecord): void {
    if (record.event === "label_assigned") this.find(record.target_msg_id)?.addLabels(record.labels, record.applied_by);
    else if (record.event === "reaction_removed")
      this.find(record.target_message_id)?.takeBackReaction(record.reaction_id);
    else if (record.event === "message_removed") this.markRemoved(record.message_id);
    else if (record.event) return;
    else if (record.type === "reaction") this.find(record.target_message_id ?? "")?.addReaction(record);
    else if (record.removed) this.markRemoved(record.id);
  }

  private markRemoved(id: string): void {
    const entry = this.find(id);
    if (entry) entry.removed.value = true;
  }

  private dropOldest(keep: number): void {
    if (this.entries.length <= keep) return;
    for (const entry of this.entries.splice(0, this.entries.length - keep)) this.byId.delete(entry.message.id);
    this.hasOlder = true;
  }

  private dropNewest(keep: number): void {
    if (this.entries.length <= keep) return;
    for (const entry of this.entries.splice(keep)) this.byId.delete(entry.message.id);
    this.through = this.entries.at(-1)!.message.seq;
    this.hasNewer = true;
    this.attached = false;
  }

  private publish(): void {
    const { hasOlder, hasNewer, loaded } = this;
    this.shown.value = { entries: [...this.entries], hasOlder, hasNewer, loaded };
  }
}
