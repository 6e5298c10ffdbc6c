// What to offer for the `@` word, or the bot's command, that ends at the cursor.
import { type Bot, type Member, botId, handleOf, isBot } from "../protocol";
import { needsHandle, positionIn, sameHandle } from "./names";

const OFFERED = 8;

export interface Completion {
  /** Replaces the text from `start` to the cursor. */
  text: string;
  start: number;
  detail: string;
  userId?: string;
  name?: string;
}

interface Audience {
  people: Member[];
  bots: Bot[];
  mayMentionAll: boolean;
  /** In a direct conversation with a bot, every message is a command for it and needs no mention. */
  addressed?: Bot;
}

export function completionsFor(typed: string, { people, bots, mayMentionAll, addressed }: Audience): Completion[] {
  const [, handle, command] = /^\s*(?:@(\S+) +)?((?!@)\S*)$/.exec(typed) ?? [];
  const bot = handle ? bots.find((each) => sameHandle(each.name, handle)) : command ? addressed : undefined;
  if (bot && command !== undefined) {
    const start = typed.length - command.length;
    const all = bot.commands.map((each) => ({ text: each.name.replace(/^\//, ""), start, detail: each.description }));
    return bestMatches(all, command.replace(/^\//, ""));
  }
  const word = /(?:^|[\s(])(@[^\s@]{0,64})$/.exec(typed.slice(-70))?.[1];
  if (!word) return [];
  const start = typed.length - word.length;
  const all: Completion[] = [
    ...people
      .filter((person) => !isBot(person.user_id))
      .map((person) => ({
        text: `@${handleOf(person.user_id)}`,
        start,
        detail: [needsHandle(person) && person.username, person.online && "online"].filter(Boolean).join(" · "),
        userId: person.user_id,
        name: person.username,
      })),
    ...bots.map((bot) => ({ text: `@${bot.name}`, start, detail: bot.description, userId: botId(bot) })),
    ...(mayMentionAll ? [{ text: "@everyone", start, detail: "Notify the whole group" }] : []),
  ];
  return bestMatches(all, word.slice(1));
}

/**
 * A handle that is typed in full comes first, or Enter would turn it into someone else's. Bots keep up to half of the
 * places, however many people match.
 */
function bestMatches(all: Completion[], typed: string): Completion[] {
  const rank = ({ text, name }: Completion) => {
    const word = text.replace(/^@/, "");
    return sameHandle(word, typed) ? -1 : positionIn([word, name ?? word], typed);
  };
  const found = all.filter((each) => rank(each) < Infinity).sort((a, b) => rank(a) - rank(b));
  const bots = found.filter((each) => isBot(each.userId ?? "")).slice(0, OFFERED / 2);
  const others = found.filter((each) => !bots.includes(each)).slice(0, OFFERED - bots.length);
  return found.filter((each) => bots.includes(each) || others.includes(each));
}
