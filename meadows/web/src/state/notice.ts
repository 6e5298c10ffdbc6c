import { signal } from "@preact/signals";
import { reasonOf } from "../hub";

/** News for this user alone. It stays above the chat until it is dismissed or replaced. */
export const notice = signal("");

/** For a request that has no dialog or row of its own to show a refusal in. */
export const reportFailure = (problem: unknown): void => void (notice.value = reasonOf(problem));
