// RPC calls as they happen, for the inspector.
import { signal } from "@preact/signals";
import { valueText } from "../content/text";
import { millisecondsBetween } from "../content/time";
import * as hub from "../hub";
import { type LogRecord, type Message, asRemoved, labelsOn } from "../protocol";
import { bots, onGroupLost } from "./directory";
import { oncePerPaint } from "./painting";
import { watchRemovals } from "./removals";

const SUBSCRIPTION = "page-calls";
const KEPT = 100;

export interface Call {
  request: Message;
  service: string;
  response?: Message;
  /** The name of the error, if the service answered with one. */
  error?: string;
  latencyMs?: number;
}

/** Newest first. */
export const calls = signal<Call[]>([]);

const byRequest = new Map<string, Call>();
const publish = oncePerPaint(() => (calls.value = trimmed()));

function trimmed(): Call[] {
  const all = [...byRequest.values()].sort((a, b) => b.request.timestamp.localeCompare(a.request.timestamp));
  for (const call of all.splice(KEPT)) byRequest.delete(call.request.id);
  return all;
}

/** This goes by the services that connected bots list. A bot that lists none may still answer. */
export const isOffered = (service: string): boolean =>
  bots.value.some((bot) => bot.services?.some(({ name }) => [name, `service:${name}`].includes(service)));

function addToCalls(record: LogRecord): void {
  if (record.event) return;
  if (record.type === "rpc_request" && !byRequest.has(record.id)) {
    const labels = labelsOn(record);
    const service = (labels.find((label) => label.metadata?.request_id != null) ?? labels[0])?.label ?? "";
    byRequest.set(record.id, { request: record, service });
    if (byRequest.size > 2 * KEPT) trimmed(); // A hidden tab is not painted.
    publish();
  } else if (record.type === "rpc_response") {
    const call = byRequest.get(record.reply_to ?? "");
    if (!call || call.response) return;
    const latencyMs = millisecondsBetween(call.request.timestamp, record.timestamp);
    const error = labelsOn(record).find((label) => label.metadata?.error)?.metadata?.error;
    byRequest.set(call.request.id, { ...call, response: record, latencyMs, error: error ? valueText(error) : "" });
    publish();
  }
}

// The calls are kept while the inspector is closed, so this never stops.
watchRemovals(
  () => [...byRequest.values()].flatMap(({ request, response }) => (response ? [request, response] : [request])),
  (messageId) => {
    for (const [id, call] of byRequest) {
      if (id === messageId) byRequest.set(id, { ...call, request: asRemoved(call.request) });
      else if (call.response?.id === messageId)
        byRequest.set(id, { ...call, response: asRemoved(call.response), error: call.error && "error" });
    }
    publish();
  },
);

onGroupLost((groupId) => {
  for (const [id, call] of byRequest) if (call.request.group_id === groupId) byRequest.delete(id);
  publish();
});

/** Begins with a group's recent calls, and follows every group until the returned function is called. */
export function watchCalls(groupId: string): () => void {
  const stopListening = hub.on("message", addToCalls);
  const predicate = { "!": { missing: ["metadata.request_id"] } };
  hub.tell("register_label_subscription", { name: SUBSCRIPTION, scope: "global", deliver: "message_only", predicate });
  hub.read("fetch_history", { group_id: groupId, all: true, limit: 5 * KEPT }).then(
    (page) => page.messages.forEach(addToCalls),
    () => {}, // The live calls still show.
  );
  return () => {
    stopListening();
    hub.tell("unregister_label_subscription", { name: SUBSCRIPTION });
  };
}
