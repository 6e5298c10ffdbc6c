// Writing a query of docs/search.md for a label, and finding a query's words in a hit.
import type { Fields, Label } from "../protocol";

const QUOTES = '"“”„«»「」';
const TERM = new RegExp(`(-(?=\\S))?((?:in|from|label|after|before):)?(?:[${QUOTES}]([^${QUOTES}]*).?|(\\S+))`, "gi");
const LEAD_CHARS = 60;
const SHOWN_CHARS = 300;

export interface Question {
  query: string;
  predicate?: Fields;
}

/** Asks for the messages that have this label. Without a `version`, any version matches. */
export function questionFor({ origin, label }: Pick<Label, "origin" | "label">, version = ""): Question {
  if (origin === "meadows" && label.startsWith("room:")) return { query: `in:${label.slice("room:".length)}` };
  const name = `${origin}/${label}`;
  if (origin.includes("/") || label.endsWith("*") || [...QUOTES].some((quote) => name.includes(quote))) {
    // The query language cannot write such a name, so a predicate is used.
    const fields = Object.entries({ origin, label, ...(version && { semver: version }) });
    return { query: "", predicate: { and: fields.map(([field, value]) => ({ "===": [{ var: field }, value] })) } };
  }
  const term = version || name.includes("@") ? `${name}@${version || "*"}` : name;
  return { query: /\s/.test(term) ? `label:"${term}"` : `label:${term}` };
}

/** Cuts out the stretch around the first match, and splits it. Every second piece is one of the query's words. */
export function passage(text: string, query: string): string[] {
  const words = [...query.matchAll(TERM)].flatMap(([, minus, filter, quoted, bare]) =>
    minus || filter ? [] : ((quoted ?? bare)!.match(/[\p{L}\p{M}\p{N}]+/gu) ?? []),
  );
  const longestFirst = words.sort((a, b) => b.length - a.length).join("|");
  const wanted = words.length ? new RegExp(`(?<![a-z0-9])(${longestFirst})`, "iu") : null;
  const at = wanted ? text.search(wanted) : 0;
  const start = at > SHOWN_CHARS / 2 ? at - LEAD_CHARS : 0;
  const end = start + SHOWN_CHARS;
  const shown = `${start ? "…" : ""}${text.slice(start, end).toWellFormed()}${end < text.length ? "…" : ""}`;
  return wanted ? shown.split(wanted) : [shown];
}
