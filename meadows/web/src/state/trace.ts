// A message's trace as a tree, kept up to date while it is looked at.
import * as hub from "../hub";
import type { LogRecord, Page } from "../protocol";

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

/** Polls, because a subscription to everything would pass for a service to whoever calls one. */
export function watchTrace(
  groupId: string,
  messageId: string,
  show: (page: Page) => void,
  fail: (reason: string) => void,
): () => void {
  let [seenSeq, stopped] = [-1, false];
  async function look() {
    if (seenSeq >= 0 && (await hub.lastSeqOf(groupId)) === seenSeq) return;
    const page = await hub.read("fetch_trace", { message_id: messageId });
    seenSeq = page.last_seq;
    stopped ||= page.has_more; // it is as long as a trace gets
    show(page);
  }
  async function poll() {
    if (stopped) return;
    if (!document.hidden) await look().catch((problem) => hub.isOffline(problem) || fail(hub.reasonOf(problem)));
    setTimeout(poll, POLL_MS);
  }
  void poll();
  return () => (stopped = true);
}
