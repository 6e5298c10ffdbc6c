import { useSignalEffect } from "@preact/signals";
import { ArrowDown } from "lucide";
import { dayName, sameDay } from "../../content/time";
import { online } from "../../hub";
import { type Group, type Message, isBot } from "../../protocol";
import { showLatest } from "../../state/conversation";
import { titleOf } from "../../state/directory";
import { outbox } from "../../state/outbox";
import { isMe } from "../../state/session";
import { streams } from "../../state/streams";
import type { Timeline } from "../../state/timeline";
import { unread, watchEnd } from "../../state/unread";
import { pageVisible } from "../../state/visibility";
import { focusComposer } from "../focus";
import { Icon } from "../parts/Icon";
import { Problem } from "../parts/warnings";
import { Beginning } from "./Beginning";
import { MessageRow } from "./MessageRow";
import { PendingRow } from "./PendingRow";
import { StreamRow } from "./StreamRow";
import { useScrolling } from "./useScrolling";

const RUN_MS = 5 * 60_000;

export function MessageList({ timeline, group }: { timeline: Timeline; group: Group }) {
  const { entries, hasOlder, hasNewer, loaded } = timeline.shown.value;
  const { scroller, onScroll } = useScrolling(timeline);
  const following = timeline.following.value;
  const pending = outbox.items.value.filter((each) => each.groupId === group.id && !timeline.find(each.id));
  const unfinished = Map.groupBy(
    streams.value.filter((stream) => stream.groupId === group.id),
    (stream) => stream.before.value,
  );
  const streamsBefore = (id: string) =>
    unfinished.get(id)?.map((each) => <StreamRow key={`stream ${each.id}`} stream={each} />) ?? [];

  useSignalEffect(() => {
    const { entries, loaded } = timeline.shown.value;
    if (loaded && timeline.following.value && pageVisible.value) return watchEnd(group.id, entries.at(-1)?.message);
  });

  return (
    <div class="history">
      <div class="scroller" ref={scroller} onScroll={onScroll} onKeyDown={moveFocus} tabIndex={-1}>
        <div
          class="rows"
          role="log"
          aria-label={`Messages in ${titleOf(group)}`}
          aria-live={following ? "polite" : "off"}
          aria-busy={!loaded}
        >
          {!loaded && !online.value && (
            <p class="loading">The hub cannot be reached. This group's messages will show when it is back.</p>
          )}
          {loaded &&
            (hasOlder ? (
              <p class="loading">Loading older messages…</p>
            ) : (
              <Beginning
                group={group}
                isQuiet={!pending.length && entries.every(({ message }) => isBot(message.user_id))}
              />
            ))}
          {entries.flatMap((entry, at) => {
            const previous = entries[at - 1]?.message;
            const newDay = !previous || !sameDay(previous.timestamp, entry.message.timestamp);
            const startsNew = entry.message.id === timeline.firstUnread.value?.id;
            const broken = streamsBefore(entry.message.id);
            return [
              ...broken,
              <MessageRow
                key={entry.message.id}
                entry={entry}
                day={newDay ? dayName(entry.message.timestamp) : ""}
                startsNew={startsNew}
                continues={!newDay && !startsNew && !broken.length && continues(previous, entry.message)}
                isLast={at === entries.length - 1}
              />,
            ];
          })}
          {hasNewer && <p class="loading">Loading newer messages…</p>}
          {!hasNewer && streamsBefore("")}
          {pending.map((outgoing, at) => (
            <PendingRow
              key={outgoing.id}
              outgoing={outgoing}
              continues={at > 0 || isRecentlyMine(entries.at(-1)?.message)}
            />
          ))}
        </div>
      </div>
      <div class="floating">
        <Problem text={timeline.problem.value} remedies={{ Dismiss: () => (timeline.problem.value = "") }} />
        {loaded && !following && (
          <button class="button jump" onClick={showLatest}>
            <Icon of={ArrowDown} /> {unread.value.has(group.id) ? "New messages" : "Jump to latest"}
          </button>
        )}
      </div>
    </div>
  );
}

const isRecentlyMine = (message?: Message) =>
  !!message && isMe(message.user_id) && Date.now() - Date.parse(message.timestamp) < RUN_MS;

function continues(previous: Message, message: Message): boolean {
  const soonAfter = Date.parse(message.timestamp) - Date.parse(previous.timestamp) < RUN_MS;
  return soonAfter && previous.user_id === message.user_id && previous.type === message.type && !message.quoted_message;
}

function moveFocus(event: KeyboardEvent): void {
  const row = (event.target as HTMLElement).closest<HTMLElement>("[data-id]");
  if (row && event.key === "Escape") return focusComposer();
  if (row !== event.target || !["ArrowUp", "ArrowDown"].includes(event.key)) return;
  event.preventDefault();
  const rows = [...row!.parentElement!.querySelectorAll<HTMLElement>("[data-id]")];
  const next = rows[rows.indexOf(row!) + (event.key === "ArrowUp" ? -1 : 1)];
  if (next) next.focus();
  else if (event.key === "ArrowDown") focusComposer();
}
