// Tries a predicate on history with a real subscription, so the answer is the one that a bot would get.
import * as hub from "../hub";
import { type LabelFrame, type Message, asRemoved, randomHex } from "../protocol";
import { type AppliedLabel, labelsAmong } from "./labelling";

const BATCH = 50;

export interface Match {
  seq: number;
  labels: AppliedLabel[];
  address?: boolean;
  message?: Message;
}

export interface TrialResult {
  matches: Match[];
  /** Where to go on from, if the end of the log was not reached. */
  resumeAfter: number | null;
}

/** Removal takes a message's text and its labels' metadata. */
export const withoutText = (match: Match): Match => ({
  ...match,
  labels: match.labels.map((label) => ({ ...label, metadata: null })),
  message: match.message && asRemoved(match.message),
});

/** The seq after which the group's last so many records come. */
export async function seqBeforeLast(records: number, groupId: string): Promise<number> {
  const { last_seq } = await hub.read("fetch_history", { group_id: groupId, before: 0 });
  return Math.max(0, last_seq - records);
}

export async function tryPredicate(
  groupId: string,
  predicate: unknown,
  after: number,
  stop: AbortSignal,
): Promise<TrialResult> {
  const frames = await replay(groupId, predicate, after, stop);
  const ids = frames.map((each) => each.target_msg_id);
  const page = await hub.read("fetch_messages", { group_id: groupId, message_ids: ids });
  const messages = new Map(page.messages.flatMap((record) => (record.event ? [] : [[record.id, record] as const])));
  const labelsOf = labelsAmong(page.messages);
  const matches = frames.map((frame) => ({
    seq: frame.seq,
    labels: labelsOf({ ...frame, event: "label_assigned" }),
    address: frame.address,
    message: messages.get(frame.target_msg_id),
  }));
  return {
    // A message may have been removed between the replay of its labels and the fetch.
    matches: matches.map((match) => (match.message?.removed ? withoutText(match) : match)),
    resumeAfter: frames.length === BATCH ? frames.at(-1)!.seq : null,
  };
}

function replay(groupId: string, predicate: unknown, after: number, stop: AbortSignal): Promise<LabelFrame[]> {
  stop.throwIfAborted();
  const name = `page-trial-${randomHex(4)}`;
  const frames: LabelFrame[] = [];
  const { promise, resolve, reject } = Promise.withResolvers<void>();
  const listeners = [
    hub.on("label_assigned", (frame) => {
      if (frame.subscription_name === name && frames.push(frame) === BATCH) resolve();
    }),
    hub.on("subscription_caught_up", (frame) => void (frame.name === name && resolve())),
    hub.on("error", (frame) => void (frame.name === name && reject(new hub.Refusal(frame.code, frame.error)))),
    hub.online.subscribe((online) => online || reject(hub.offline())),
  ];
  stop.addEventListener("abort", () => reject(new Error("Stopped.")));
  const subscription = { name, predicate, group_id: groupId, from: { [groupId]: after }, window: BATCH };
  hub.call("register_label_subscription", subscription).catch(reject);
  return promise
    .then(() => frames)
    .finally(() => {
      for (const stopListening of listeners) stopListening();
      hub.tell("unregister_label_subscription", { name });
    });
}
