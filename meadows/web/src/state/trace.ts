// A message's trace as a tree, kept up to date while it is looked at.
import * as hub from "../hub";
import { type LogRecord, type Page, isKnown } from "../protocol";
import { oncePerPaint } from "./painting";

const POLL_MS = 700;

export interface Step {
  record: LogRecord;
  followers: Step[];
}

function parentOf(record: LogRecord): string | undefined {
  if (record.event === "label_assigned") return record.target_msg_id;
  if (record.event === "message_removed") return record.message_id;
  if (record.event) return record.target_message_id;
  return record.reply_to ?? record.target_message_id ?? record.quoted_message?.id;
}

export function treeOf(records: LogRecord[]): Step[] {
  const roots: Step[] = [];
  const byId = new Map<string | undefined, Step>();
  for (const record of records) {
    const step = { record, followers: [] };
    (byId.get(parentOf(record))?.followers ?? roots).push(step);
    if (!record.event) byId.set(record.id, step);
  }
  return roots;
}

/**
 * Polls, because a subscription to everything would pass for a service to whoever calls one. A removal or a new
 * connection has the trace read again at once, since it may then hold text that no longer stands.
 */
export function watchTrace(
  groupId: string,
  messageId: string,
  show: (page: Page) => void,
  fail: (reason: string) => void,
): () => void {
  let [shownSeq, isFull, stopped] = [-1, false, false];
  const report = (problem: unknown) => void (hub.isOffline(problem) || fail(hub.reasonOf(problem)));
  async function read() {
    const page = await hub.read("fetch_trace", { message_id: messageId });
    [shownSeq, isFull] = [page.last_seq, page.has_more];
    show({ ...page, messages: page.messages.filter(isKnown) });
  }
  async function readIfGrown() {
    if (shownSeq < 0 || (!isFull && (await hub.lastSeqOf(groupId)) !== shownSeq)) await read();
  }
  async function poll() {
    if (stopped) return;
    if (!document.hidden) await readIfGrown().catch(report);
    setTimeout(poll, POLL_MS);
  }
  const readSoon = oncePerPaint(() => void read().catch(report));
  const readIfHere = (frame: { group_id: string }) => void (frame.group_id === groupId && readSoon());
  const listeners = [hub.on("message_removed", readIfHere), hub.on("group_deleted", readIfHere), hub.onReady(readSoon)];
  void poll();
  return () => {
    stopped = true;
    for (const stopListening of listeners) stopListening();
  };
}
