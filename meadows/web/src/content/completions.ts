// What to offer for the `@` word, or the bot's command, that ends at the cursor.
import { type Bot, type Member, isBot } from "../protocol";

const OFFERED = 8;

export interface Completion {
  /** Replaces the text from `start` to the cursor. */
  text: string;
  start: number;
  detail: string;
  userId?: string;
}

export function completionsFor(typed: string, people: Member[], bots: Bot[], mayMentionAll: boolean): Completion[] {
  const command = /^\s*@(\S+) +(\/?)(\S*)$/.exec(typed);
  const bot = bots.find((each) => each.name === command?.[1]);
  if (command && bot) {
    const start = typed.length - command[2]!.length - command[3]!.length;
    const all = bot.commands.map(({ name, description }) => ({
      text: name.replace(/^\//, ""),
      start,
      detail: description,
    }));
    return best(all, command[3]!);
  }
  const word = /(?:^|[\s(])(@[^\s@]{0,64})$/.exec(typed.slice(-70))?.[1];
  if (!word) return [];
  const start = typed.length - word.length;
  const all: Completion[] = [
    ...people
      .filter((person) => !isBot(person.user_id))
      .map((person) => ({
        text: `@${person.username}`,
        start,
        detail: person.online ? "online" : "",
        userId: person.user_id,
      })),
    ...bots.map(({ name, description }) => ({ text: `@${name}`, start, detail: description, userId: `bot-${name}` })),
    ...(mayMentionAll ? [{ text: "@everyone", start, detail: "Notify the whole group" }] : []),
  ];
  return best(all, word.slice(1));
}

function best(all: Completion[], typed: string): Completion[] {
  const position = (each: Completion) => each.text.toLowerCase().indexOf(typed.toLowerCase());
  return all
    .filter((each) => position(each) >= 0)
    .sort((a, b) => position(a) - position(b))
    .slice(0, OFFERED);
}
