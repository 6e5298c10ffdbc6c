// People as text. Anyone can have any name, so the handle goes with it.
import { type Person, handleOf } from "../protocol";

const LISTED = 4;
const list = new Intl.ListFormat("en-GB");

/** Going through capitals makes `ß` equal `ss`, as it does for the hub. */
const folded = (handle: string): string => handle.normalize("NFKD").toUpperCase().toLowerCase().normalize("NFKC");

export const sameHandle = (a: string, b: string): boolean => folded(a) === folded(b);

export const needsHandle = (person: Person): boolean => !sameHandle(person.username, handleOf(person.user_id));

export const fullName = (person: Person): string =>
  needsHandle(person) ? `${isolated(person.username)} (@${isolated(handleOf(person.user_id))})` : person.username;

/** A right-to-left name would reorder the sentence around it unless it is isolated. */
const isolated = (text: string): string => (/[\u0590-\u08ff\u200f-\u202e]/.test(text) ? `\u2068${text}\u2069` : text);

/** Writes `a, b and c`. A long list ends with a count of the rest. */
export function inWords(names: string[]): string {
  if (names.length <= LISTED + 1) return list.format(names);
  return list.format([...names.slice(0, LISTED), `${(names.length - LISTED).toLocaleString()} more`]);
}

const plain = (text: string): string =>
  text
    .toLowerCase()
    .normalize("NFD")
    .replace(/[\u0300-\u036f]/g, "");

/** Finds the earliest place of `typed` in any of the texts, ignoring case and accents. Returns Infinity for none. */
export function positionIn(texts: string[], typed: string): number {
  return Math.min(...texts.map((text) => plain(text).indexOf(plain(typed))).filter((at) => at >= 0));
}

export const occursIn = (texts: string[], typed: string): boolean => positionIn(texts, typed.trim()) < Infinity;

export const matches = (person: Person, typed: string): boolean =>
  occursIn([`@${handleOf(person.user_id)}`, person.username], typed);
