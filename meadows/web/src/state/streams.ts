// Messages that are still being written. The hub stores none of this: the finished message takes its place.
import { type Signal, effect, signal } from "@preact/signals";
import * as hub from "../hub";
import { type Frames, type Person, handleOf } from "../protocol";
import { timeline } from "./conversation";
import { onGroupLost } from "./directory";
import { oncePerPaint } from "./painting";

const KEPT = 50;
/** Each piece draws the whole text again, so a very long one is shown by its end. */
const SHOWN_CHARS = 20_000;

export class Stream {
  readonly id: string;
  readonly groupId: string;
  readonly sender: Person;
  readonly to?: string[];
  readonly text: Signal<string> = signal("");
  /** Why it has stopped, if it has. */
  readonly broken = signal("");
  /** A broken stream stays in its place. This is the id of the message that came next. */
  readonly before = signal("");
  private received = "";
  private codePoints = 0;
  private readonly publishSoon = oncePerPaint(() => (this.text.value = this.received));

  constructor({ id, group_id, user_id, username, bot_name, to }: Frames["message_streaming"]) {
    [this.id, this.groupId, this.to] = [id, group_id, to];
    this.sender = { user_id, username: username ?? bot_name ?? handleOf(user_id) };
  }

  add(piece: string, offset: number): void {
    // A lower offset is a sender that has started again, and a higher one means that pieces were missed.
    if (offset < this.codePoints) [this.received, this.codePoints] = ["", 0];
    this.received += (offset > this.codePoints ? " … " : "") + piece;
    if (this.received.length > SHOWN_CHARS) this.received = `… ${this.received.slice(-SHOWN_CHARS / 2).toWellFormed()}`;
    this.codePoints = offset + [...piece].length;
    [this.broken.value, this.before.value] = ["", ""];
    this.publishSoon();
  }
}

export const streams = signal<Stream[]>([]);

const watched = new Set<string>();

/** A message that was streamed is not folded when it is finished, since the user may be in the middle of it. */
export const wasStreamed = (messageId: string): boolean => watched.has(messageId);

const withId = (id: string) => streams.value.find((stream) => stream.id === id);

export function dropStream(stream: Stream): void {
  streams.value = streams.value.filter((each) => each !== stream);
}

hub.on("message_streaming", (frame) => {
  if (!withId(frame.id)) streams.value = [...streams.value.slice(1 - KEPT), new Stream(frame)];
  const stream = withId(frame.id)!;
  if (stream.sender.user_id === frame.user_id) stream.add(frame.text, frame.offset);
  if (frame.group_id === timeline.value.groupId) watched.add(frame.id);
});

hub.on("stream_broken", ({ id }) => {
  const stream = withId(id);
  if (stream) stream.broken.value = "This broke off before it was finished.";
});

hub.onChat((message) => {
  const finished = withId(message.id);
  // The timeline shows the message at the next paint, and the row must not be missing until then.
  if (finished) requestAnimationFrame(() => dropStream(finished));
  for (const stream of streams.value) {
    if (stream.groupId === message.group_id && stream.broken.value) stream.before.value ||= message.id;
  }
});

// The message may have been finished while the connection was down.
effect(() => {
  const shownIds = new Set(
    streams.value.length ? timeline.value.shown.value.entries.map(({ message }) => message.id) : [],
  );
  streams.value.filter((stream) => shownIds.has(stream.id)).forEach(dropStream);
});

// Offline, no frame says that a stream broke, so all are marked. A later piece or the finished message undoes that.
hub.online.subscribe((online) => {
  for (const stream of online ? [] : streams.value) stream.broken.value ||= "The connection was lost during this.";
});

onGroupLost((groupId) => (streams.value = streams.value.filter((stream) => stream.groupId !== groupId)));
