// Sends an event until the hub takes or refuses it. The hub stores an id only once, so sending again is safe.
import * as hub from "../hub";
import { EVENT_BYTES, type Fields } from "../protocol";

const RETRY_MS = 1_000;
/** With these refusals the hub says that its storage is in trouble, and not that the event is wrong. */
const STORAGE_TROUBLES = ["storage_failed", "interrupted"];

/** One function for each undecided event, in the order in which they were first sent. */
const attempts = new Set<() => void>();
let retry: number | undefined;

export function deliver(event: string, payload: Fields & { id: string }): Promise<void> {
  return new Promise((resolve, reject) => {
    // Far beyond the limit the hub hangs up with no answer, and the page would send the event for ever.
    if (JSON.stringify(payload).length > EVENT_BYTES) throw new Error("That is over 900 kB. Send less.");
    let isUnderWay = false;
    const attempt = async () => {
      if (isUnderWay) return;
      isUnderWay = true;
      try {
        await hub.call(event, payload);
        resolve();
      } catch (problem) {
        const isTrouble = STORAGE_TROUBLES.some((code) => hub.isRefusal(problem, code));
        if (isTrouble) retry ??= setTimeout(sendAgain, RETRY_MS);
        if (isTrouble || hub.isOffline(problem)) return void (isUnderWay = false);
        reject(problem);
      }
      attempts.delete(attempt);
    };
    attempts.add(attempt);
    void attempt();
  });
}

function sendAgain(): void {
  clearTimeout(retry);
  retry = undefined;
  for (const attempt of attempts) attempt();
}

hub.onReady(sendAgain);
