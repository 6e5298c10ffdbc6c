// A message's trace as a tree, kept up to date while it is looked at.
import * as hub from "../hub";
import { type LogRecord, type TracePage, isKnown } from "../protocol";
import { onGroupLost } from "./directory";

const PAUSE_MS = 300;
const GROUPS_WATCHED = 20;

export interface TraceRecords {
  /** They come from every group, oldest first. */
  records: LogRecord[];
  hasMore: boolean;
}

export interface Step {
  record: LogRecord;
  followers: Step[];
}

function recordsIn(page: TracePage): LogRecord[] {
  const all = [page, ...page.elsewhere].flatMap((part) => part.messages).filter(isKnown);
  return page.elsewhere.length ? all.sort((a, b) => a.timestamp.localeCompare(b.timestamp)) : all;
}

function parentOf(record: LogRecord): string | undefined {
  if (record.event === "label_assigned" || record.event === "labels_superseded") return record.target_msg_id;
  if (record.event === "reaction_removed") return record.target_message_id;
  if (record.event === "form_result") return record.submission_id;
  if (record.event) return record.message_id;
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

/** Reads the trace again whenever something follows from a part of it, and after a lost connection. */
export function watchTrace(
  groupId: string,
  messageId: string,
  show: (trace: TraceRecords) => void,
  fail: (problem: unknown) => void,
): () => void {
  let shownIds = new Set<string | undefined>();
  const watched = new Set<string>();
  let [isStale, isReading, stopped] = [false, false, false];

  async function read() {
    const page = await hub.read("fetch_trace", { message_id: messageId });
    const records = recordsIn(page);
    shownIds = new Set(records.flatMap((record) => (record.event ? [] : record.id)));
    show({ records, hasMore: page.has_more });
    for (const part of page.elsewhere) watch(part.group_id);
  }
  /** Subscribes to a group. The trace is then read again, to cover the time before the subscription began. */
  function watch(id: string) {
    if (stopped || watched.has(id) || watched.size === GROUPS_WATCHED) return;
    watched.add(id);
    hub.tell("register_label_subscription", { name: `page-trace-${id}`, group_id: id, deliver: "both" });
    void refresh();
  }
  async function refresh() {
    isStale = true;
    if (isReading) return;
    for (isReading = true; isStale && !stopped;) {
      isStale = false;
      await read().catch((problem) => hub.isOffline(problem) || fail(problem));
      await new Promise((resume) => setTimeout(resume, PAUSE_MS));
    }
    isReading = false;
  }
  // While a read is due, the parent may be one of the steps that it will bring.
  const refreshIfFollows = (parentId?: string) => void (parentId && (isReading || shownIds.has(parentId)) && refresh());
  function begin() {
    watched.clear();
    watch(groupId);
  }

  const envelopes = ["message", "reaction_added", "reaction_toggled", "reaction_removed"] as const;
  const changes = ["message_removed", "message_edited", "form_closed", "form_result"] as const;
  const listeners = [
    ...envelopes.map((event) => hub.on(event, (record) => refreshIfFollows(parentOf(record)))),
    hub.on("label_assigned", (frame) =>
      refreshIfFollows(frame.applied_by === "server" ? undefined : frame.target_msg_id),
    ),
    hub.on("labels_superseded", (frame) => refreshIfFollows(frame.target_msg_id)),
    ...changes.map((event) => hub.on(event, (frame) => refreshIfFollows(frame.message_id))),
    onGroupLost(() => void refresh()),
    hub.onReady(begin),
  ];
  begin();
  return () => {
    stopped = true;
    for (const stopListening of listeners) stopListening();
    for (const id of watched) hub.tell("unregister_label_subscription", { name: `page-trace-${id}` });
  };
}
