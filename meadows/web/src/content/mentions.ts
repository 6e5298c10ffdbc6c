const LETTER = String.raw`\p{L}\p{M}\p{N}_`;

/** `@handle`, as the hub reads one. The handle is the first group. */
export const MENTION = new RegExp(`(?<![${LETTER}@])@([${LETTER}](?:[${LETTER}.-]{0,62}[${LETTER}])?)`, "gu");

/** Going through capitals makes `ß` equal `ss`, as it does for the hub. */
const folded = (handle: string): string => handle.toUpperCase().toLowerCase().normalize("NFC");

export const sameHandle = (a: string, b: string): boolean => folded(a) === folded(b);

export function mentions(content: string, handle: string): boolean {
  return content.includes("@") && [...content.matchAll(MENTION)].some((found) => sameHandle(found[1]!, handle));
}
