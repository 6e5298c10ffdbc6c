export function randomHex(bytes: number): string {
  const random = crypto.getRandomValues(new Uint8Array(bytes));
  return Array.from(random, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

let lastIdTime = 0;

/** A tab's ids sort in the order in which they were made. */
export function newMessageId(): string {
  lastIdTime = Math.max(Date.now(), lastIdTime + 1);
  return `${String(lastIdTime).padStart(13, "0")}-${randomHex(6)}`;
}
