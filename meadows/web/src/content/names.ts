// People as text. Anyone can have any name, so the handle goes with it.
import { type Person, handleOf } from "../protocol";
import { sameHandle } from "./mentions";

const LISTED = 4;

export const needsHandle = (person: Person): boolean => !sameHandle(person.username, handleOf(person.user_id));

export const fullName = (person: Person): string =>
  needsHandle(person) ? `${isolated(person.username)} (@${isolated(handleOf(person.user_id))})` : person.username;

/** Otherwise a right-to-left name would reorder the sentence around it. */
const isolated = (text: string): string => (/[\u0590-\u08ff\u200f-\u202e]/.test(text) ? `\u2068${text}\u2069` : text);

/** `a, b and c`. Past a few, the rest are counted. */
export function inWords(names: string[], total = names.length): string {
  const shown = total > LISTED + 1 ? names.slice(0, LISTED) : names;
  const parts = total > shown.length ? [...shown, `${(total - shown.length).toLocaleString()} more`] : shown;
  return parts.length > 1 ? `${parts.slice(0, -1).join(", ")} and ${parts.at(-1)}` : (parts[0] ?? "");
}

const plain = (text: string): string =>
  text
    .toLowerCase()
    .normalize("NFD")
    .replace(/[\u0300-\u036f]/g, "");

/** Where what was typed first occurs in any of these texts, case and accents aside. Infinity if it does not. */
export function positionIn(texts: string[], typed: string): number {
  return Math.min(...texts.map((text) => plain(text).indexOf(plain(typed))).filter((at) => at >= 0));
}

export const occursIn = (texts: string[], typed: string): boolean => positionIn(texts, typed.trim()) < Infinity;

export const matches = (person: Person, typed: string): boolean =>
  occursIn([`@${handleOf(person.user_id)}`, person.username], typed);
