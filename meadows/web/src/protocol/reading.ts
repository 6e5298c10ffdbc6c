// What a record or an id says, and what a message becomes when it is edited or removed.
import type { Bot, Person } from "./frames";
import {
  CHAT_TYPES,
  EVENTS,
  type Edit,
  type Fields,
  type Label,
  type LogRecord,
  MESSAGE_TYPES,
  type Message,
} from "./records";

const isAmong = (names: readonly string[], name: string): boolean => names.includes(name);

/** A later hub may have more kinds of record. The page ignores them. */
export const isKnown = (record: LogRecord): boolean =>
  record.event ? isAmong(EVENTS, record.event) : isAmong(MESSAGE_TYPES, record.type);

export const isChat = (record: LogRecord): record is Message => !record.event && isAmong(CHAT_TYPES, record.type);

/** What the hub would serve of this message after its removal. */
export const asRemoved = (message: Message): Message => ({
  ...message,
  removed: true,
  content: "",
  labels: message.labels?.map(([origin, label, semver]) => [origin, label, semver]),
  metadata: undefined,
  quoted_message: undefined,
  answer: undefined,
});

export const asEdited = (message: Message, edit: Edit): Message =>
  message.removed
    ? message
    : {
        ...message,
        content: edit.content,
        mentions: edit.mentions,
        metadata: edit.metadata ?? message.metadata,
        edited_at: edit.timestamp,
      };

export const isBot = (userId: string): boolean => userId.startsWith("bot-");

export const botId = (bot: Bot): string => `bot-${bot.name}`;

export const handleOf = (userId: string): string => userId.slice(userId.indexOf("-") + 1);

export const authorOf = (message: Message): string => message.username ?? message.bot_name ?? handleOf(message.user_id);

export const senderOf = (message: Message): Person => ({ user_id: message.user_id, username: authorOf(message) });

/** Such a message's labels say where it is going. Anyone may write them, so their origin has not stated them. */
export const isAddressed = (message: Message): boolean => ["rpc_request", "form_submission"].includes(message.type);

export const labelsOn = (message: Message): Label[] =>
  (message.labels ?? []).map(([origin, label, semver, metadata]) => ({ origin, label, semver, metadata }));

export const labelKey = (label: Label): string => JSON.stringify([label.origin, label.label, label.semver]);

export const formHandling = (message: Message): Fields => message.metadata?.meadows?.form_handling ?? {};

export const isFormLabel = (label: Label): boolean => label.origin === "meadows" && label.label === "interactive-form";

export function answersIn(submission: Message): Fields {
  const { response } = formHandling(submission);
  return response && typeof response === "object" ? (response as Fields) : {};
}
