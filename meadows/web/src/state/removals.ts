// Keeps removed text out of the copies of messages that are held outside a timeline.
import * as hub from "../hub";
import { FETCH_IDS, type Message } from "../protocol";
import { onGroupLost } from "./directory";

/**
 * Calls `drop` with the id of each held message that stops standing: it is removed, its group is lost, or it is
 * found to be removed or missing after a lost connection. Returns the function that stops watching.
 */
export function watchRemovals(held: () => Message[], drop: (messageId: string) => void): () => void {
  const standing = () => held().filter((message) => !message.removed);
  const dropIf = (hasGone: (message: Message) => boolean) => {
    for (const message of standing().filter(hasGone)) drop(message.id);
  };
  function askAgain() {
    for (const [groupId, messages] of Map.groupBy(standing(), (message) => message.group_id)) {
      const ids = messages.map((message) => message.id);
      goneAmong(groupId, ids).then(
        (gone) => dropIf((message) => gone.has(message.id)),
        () => {}, // The next sign-in asks again.
      );
    }
  }
  const listeners = [
    hub.on("message_removed", (frame) => dropIf((message) => message.id === frame.message_id)),
    onGroupLost((groupId) => dropIf((message) => message.group_id === groupId)),
    hub.onReady(askAgain),
  ];
  return () => listeners.forEach((stopListening) => stopListening());
}

async function goneAmong(groupId: string, ids: string[]): Promise<Set<string>> {
  const [gone, unanswered] = [new Set(ids), new Set(ids)];
  try {
    while (unanswered.size) {
      const asked = [...unanswered].slice(0, FETCH_IDS);
      const page = await hub.read("fetch_messages", { group_id: groupId, message_ids: asked });
      for (const record of page.messages) {
        if (!record.event && unanswered.delete(record.id) && !record.removed) gone.delete(record.id);
      }
      if (!page.has_more) for (const id of asked) unanswered.delete(id);
    }
  } catch (problem) {
    if (!hub.isRefusal(problem, "unknown_group")) throw problem;
  }
  return gone;
}
