/** `@name`, as the hub reads one. The name is the first group. */
export const MENTION = /(?<![\p{L}\p{N}_@])@([\p{L}\p{N}_](?:[\p{L}\p{N}_.-]{0,62}[\p{L}\p{N}_])?)/gu;

export function mentions(content: string, name: string): boolean {
  if (!content.includes("@")) return false;
  return [...content.matchAll(MENTION)].some((found) => found[1]!.toLowerCase() === name.toLowerCase());
}
