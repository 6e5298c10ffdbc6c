// A window on one group's history: an unbroken run of its chat messages, of bounded length.
//
// Reads run one at a time. Live records that arrive during one wait for it and are then applied, in order, over its
// result. That is safe even if the result already shows them, because the last word on each thing wins.
import { batch, signal } from "@preact/signals";
import * as hub from "../hub";
import { type Fields, type LogRecord, type Page, type Position, isChat } from "../protocol";
import { Entry, applyRecord } from "./entry";
import { reportFailure } from "./notice";
import { oncePerPaint } from "./painting";
import { isMe } from "./session";
import { unreadAfter } from "./unread";

const PAGE = 50;
const KEPT_WHILE_FOLLOWING = 120;
const KEPT = 400;

const after = ({ seq, timestamp }: Position) => ({ after: seq, as_of: timestamp });

export class Timeline {
  readonly shown = signal({ entries: [] as Entry[], hasOlder: false, hasNewer: false, loaded: false });
  readonly problem = signal("");
  /** The reader is at the newest message, and the view should stay there. */
  readonly following = signal(true);
  /** The message that a link or a quote led to. */
  readonly target = signal<{ id: string } | null>(null);
  /** The first message that was unread when the group was opened. */
  readonly firstUnread = signal<{ id: string } | null>(null);

  private entries: Entry[] = [];
  private byId = new Map<string, Entry>();
  /** Every chat message from the first entry up to this position is here. */
  private through: Position = { seq: 0, timestamp: "" };
  /** If there are older messages, the seq to read back from. */
  private olderBefore: number | undefined;
  private hasNewer = false;
  private loaded = false;
  /** No live message has been missed since the last read that reached the end of the log. */
  private attached = false;
  private waitingForReads: LogRecord[] = [];
  private reads = Promise.resolve();
  private readsDue = 0;
  private readonly publishSoon = oncePerPaint(() => this.publish());

  constructor(readonly groupId: string) {}

  find(id: string): Entry | undefined {
    return this.byId.get(id);
  }

  /** Takes a live record of this group, or a removal or an edit in any group, since that message may be quoted here. */
  receive(record: LogRecord): void {
    if (this.readsDue) return void this.waitingForReads.push(record);
    if (!isChat(record)) return this.annotate(record);
    if (!this.attached || record.seq <= this.through.seq) return;
    this.append([record]);
    this.through = { seq: record.seq, timestamp: record.timestamp };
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
      this.detach(); // A read that was under way at the break may have attached since.
      this.problem.value = "";
      const target = this.target.peek();
      if (!this.loaded) return target ? this.readAround(target.id) : this.readFromUnread();
      if (!this.entries.length || (await this.isRewound())) return this.readLatest();
      await this.readAgain(this.entries);
      if (this.hasNewer) return;
      await this.readNewer();
      if (this.hasNewer && this.following.peek()) await this.readLatest();
    });
  }

  /** When another group is lost, no frame names the messages that went with it, so their quotes are read again. */
  refreshQuotes(): void {
    const quotesElsewhere = ({ message: { quoted_message: quote } }: Entry) => quote?.content && !this.find(quote.id);
    if (this.readsDue || this.entries.some(quotesElsewhere)) this.inTurn(() => this.readAgain(this.entries));
  }

  /** Reads a form again, for the user's answer and its result. */
  refresh(id: string): Promise<void> {
    return this.inTurn(() => this.readAgain([this.find(id) ?? []].flat()));
  }

  showLatest(): void {
    [this.target.value, this.problem.value] = [null, ""];
    if (this.hasNewer) this.inTurn(() => this.readLatest());
    else this.following.value = true;
  }

  showMessage(id: string): void {
    this.following.value = false;
    [this.target.value, this.problem.value] = [{ id }, ""];
    if (this.loaded && !this.byId.has(id)) this.inTurn(() => this.readAround(id));
  }

  showOlder(): void {
    if (!this.isIdle || this.olderBefore === undefined) return;
    this.inTurn(async () => {
      const page = await this.history({ before: this.olderBefore, limit: PAGE });
      this.entries.unshift(...this.makeEntries(page.messages));
      this.olderBefore = page.next;
      this.dropNewest(KEPT);
    });
  }

  showNewer(): void {
    if (this.isIdle && this.hasNewer) this.inTurn(() => this.readNewer());
  }

  /** Without a connection each read fails at once, and the view would ask again without end. */
  private get isIdle(): boolean {
    return !this.readsDue && hub.online.peek();
  }

  private inTurn(read: () => Promise<void>): Promise<void> {
    this.readsDue++;
    this.reads = this.reads
      .then(read)
      .catch((problem) => hub.isOffline(problem) || reportFailure(problem, this.problem))
      .then(() => this.finishRead());
    return this.reads;
  }

  private finishRead(): void {
    this.readsDue--;
    batch(() => {
      for (const record of this.waitingForReads.splice(0)) this.receive(record);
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

  private async readFromUnread(): Promise<void> {
    const seq = await unreadAfter(this.groupId);
    if (seq === undefined) return this.readLatest();
    await this.readBothWays(seq);
    const first = this.entries.find(({ message }) => message.seq > seq && !message.removed && !isMe(message.user_id));
    this.firstUnread.value = first ? { id: first.message.id } : null;
    this.following.value = false;
  }

  private async readAround(id: string): Promise<void> {
    const page = await hub.read("fetch_messages", { group_id: this.groupId, message_ids: [id] });
    const found = page.messages.find(isChat);
    if (found) return this.readBothWays(found.seq);
    this.problem.value = "That message is not in this group.";
    await this.readLatest();
  }

  private async readBothWays(seq: number): Promise<void> {
    this.replace(await this.history({ before: seq + 1, limit: PAGE }), seq);
    await this.readNewer();
  }

  private async readNewer(): Promise<void> {
    const page = await this.history({ ...after(this.through), limit: PAGE });
    if (page.rewound_to !== undefined) return this.readLatest();
    const added = this.append(page.messages);
    this.through = { seq: page.next ?? page.last_seq, timestamp: page.timestamp };
    this.hasNewer = page.has_more;
    this.attached = !page.has_more;
    this.dropOldest(KEPT);
    if (page.has_more) await this.readAgain(added); // Their labels and reactions may lie beyond this page.
  }

  /** Whether the log has another history than the one shown, as after a restore or when the group was made again. */
  private async isRewound(): Promise<boolean> {
    return (await this.history({ ...after(this.through), before: 0 })).rewound_to !== undefined;
  }

  /** Gives these entries the text, quotes, labels and reactions that stand now. */
  private async readAgain(entries: Entry[]): Promise<void> {
    for (let left = entries; left.length;) {
      const page = await this.history({ before: left.at(-1)!.message.seq + 1, limit: left.length });
      batch(() => {
        for (const record of page.messages) {
          if (isChat(record)) this.find(record.id)?.reset(record);
          else this.annotate(record);
        }
      });
      left = left.filter((entry) => entry.message.seq < (page.next ?? 0));
    }
  }

  private replace(page: Page, throughSeq: number): void {
    this.byId.clear();
    this.entries = this.makeEntries(page.messages);
    this.through = { seq: throughSeq, timestamp: page.timestamp };
    this.olderBefore = page.next;
    this.attached = throughSeq === page.last_seq;
    this.hasNewer = !this.attached;
    this.loaded = true;
  }

  private append(records: LogRecord[]): Entry[] {
    const added = this.makeEntries(records);
    this.entries.push(...added);
    return added;
  }

  private makeEntries(records: LogRecord[]): Entry[] {
    const added = records.filter(isChat).map((message) => new Entry(message));
    for (const entry of added) this.byId.set(entry.message.id, entry);
    for (const record of records) this.annotate(record);
    return added;
  }

  private annotate(record: LogRecord): void {
    applyRecord(record, this.byId);
    if (record.event !== "message_removed") return;
    // If that was the user's answer, its form is read again.
    const answered = this.entries.find(({ message }) => message.answer?.id === record.message_id);
    if (answered) void this.refresh(answered.message.id);
  }

  private dropOldest(keep: number): void {
    if (this.entries.length <= keep) return;
    for (const entry of this.entries.splice(0, this.entries.length - keep)) this.byId.delete(entry.message.id);
    this.olderBefore = this.entries[0]!.message.seq;
  }

  private dropNewest(keep: number): void {
    if (this.entries.length <= keep) return;
    for (const entry of this.entries.splice(keep)) this.byId.delete(entry.message.id);
    this.through = { ...this.through, seq: this.entries.at(-1)!.message.seq };
    this.hasNewer = true;
    this.attached = false;
  }

  private publish(): void {
    const { hasNewer, loaded } = this;
    this.shown.value = { entries: [...this.entries], hasOlder: this.olderBefore !== undefined, hasNewer, loaded };
  }
}
