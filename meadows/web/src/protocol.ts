// The shapes in docs/protocol.md and docs/log-format.md. What a sender chooses freely is `unknown`.

export const GENERAL = "general";
export const CONTENT_CHARS = 100_000;
export const EVENT_BYTES = 900_000;
export const FETCH_IDS = 1_000;
export const MEMBERS_LISTED = 200;

const CHAT_TYPES = ["user", "bot", "webhook", "system"] as const;
const MESSAGE_TYPES = [...CHAT_TYPES, "reaction", "rpc_request", "rpc_response", "form_submission"] as const;
const EVENTS = [
  "label_assigned",
  "labels_superseded",
  "message_removed",
  "reaction_removed",
  "message_edited",
  "form_closed",
  "form_result",
] as const;

export type Fields = Record<string, unknown>;

export interface Label {
  origin: string;
  label: string;
  semver: string;
  metadata?: Fields | null;
}

/** A seq and a time by which its record existed. A restored backup uses a seq again, but at a later time. */
export interface Position {
  seq: number;
  timestamp: string;
}

/** It has no content if the quoted message was removed, or is not available to this reader. */
export interface Quote {
  id: string;
  author: string;
  content: string;
  user_id?: string;
  removed?: boolean;
}

/** Its bounds count code points of the content, from the at sign on. */
export interface Mention {
  handle: string;
  start: number;
  end: number;
}

export interface Message {
  event?: undefined;
  id: string;
  seq: number;
  type: (typeof MESSAGE_TYPES)[number];
  user_id: string;
  username?: string;
  bot_name?: string;
  group_id: string;
  content: string;
  timestamp: string;
  is_everyone: boolean;
  mentions?: Mention[];
  removed: boolean;
  labels?: [string, string, string, (Fields | null)?][];
  metadata?: { meadows?: { form_handling?: Fields } };
  quoted_message?: Quote;
  reply_to?: string;
  /** Besides the sender, the only identities that see it. */
  to?: string[];
  emoji?: string;
  target_message_id?: string;
  cause_seq?: number;
  edited_at?: string;
  /** Of a form. */
  closed?: boolean;
  answer?: Answer;
}

/** The user's latest answer to a form, and what the form's sender made of it. */
export interface Answer {
  id: string;
  response: Fields;
  /** The key of an error is its field's name, or empty for the whole form. */
  result?: { errors?: Record<string, string> };
}

export interface Edit extends Position, Pick<Message, "user_id" | "content" | "mentions" | "metadata"> {
  message_id: string;
}

export interface Superseding extends Position {
  target_msg_id: string;
  superseded_by: string;
  labels: (Label & { applied_by: string })[];
}

export type LogRecord =
  | Message
  | (Position &
      (
        | { event: "label_assigned"; target_msg_id: string; applied_by: string; labels: Label[] }
        | ({ event: "labels_superseded" } & Superseding)
        | ({ event: "message_edited" } & Edit)
        | { event: "form_closed"; message_id: string; closed_by: string }
        | { event: "form_result"; submission_id: string; user_id: string; errors?: Record<string, string> }
        | { event: "message_removed"; message_id: string; removed_by?: string }
        | { event: "reaction_removed"; reaction_id: string; target_message_id: string; emoji: string; user_id: string }
      ));

export interface Page {
  request_id: number;
  messages: LogRecord[];
  has_more: boolean;
  /** With `has_more`, the `before` or `after` of the next page. This one may be empty. */
  next?: number;
  last_seq: number;
  timestamp: string;
  /** Where the page begins, if the position that was asked for is not in the log's history. It can be 0. */
  rewound_to?: number;
}

export interface TracePage extends Page {
  group_id: string;
  /** The parts of the story that lie in other groups. */
  elsewhere: { group_id: string; messages: LogRecord[] }[];
}

export interface SearchPage {
  request_id: number;
  messages: Message[];
  has_more: boolean;
  next: number | null;
  is_complete: boolean;
}

/** How often a label stands on a message: in all, by version and by day. */
export interface LabelUse {
  origin: string;
  label: string;
  count: number;
  versions: Record<string, number>;
  days: Record<string, number>;
}

/** It holds for the log up to `last_seq`. */
export interface UnreadEntry {
  group_id: string;
  seq: number;
  last_seq: number;
  count: number;
  mentions: number[];
}

export interface LabelFrame extends Position {
  labels: Label[];
  target_msg_id: string;
  applied_by: string;
  subscription_name: string;
  group_id: string;
  address?: boolean;
}

export interface Group {
  id: string;
  name: string;
  description: string;
  /** Bots are members too. */
  member_count: number;
  bot_count: number;
  created_by: string | null;
  private?: boolean;
  direct?: Person[];
}

/** A person or a bot. The `username` is the name that is shown, and need not be unique. */
export interface Person {
  user_id: string;
  username: string;
}

export interface Member extends Person {
  online: boolean;
}

export interface Account {
  user_id: string;
  name: string;
  status: "invited" | "active" | "revoked";
  online: boolean;
  invited_by?: string;
  invited_at?: string;
  revoked_by?: string;
  revoked_at?: string;
}

export interface Invitation {
  user_id: string;
  username?: string;
  token: string;
  link?: string;
  expires_at: number;
}

export interface Bot {
  name: string;
  description: string;
  commands: { name: string; description: string; schema?: { required?: string[] } | null }[];
  services?: { name: string }[];
}

export interface Identity extends Person {
  permissions: string[];
  available_permissions: Record<string, string>;
  memberships: string[];
  groups: Group[];
  bots: Bot[];
}

export interface NtfyPrefs {
  enabled: boolean;
  server_url: string;
  topic: string;
  auth_token: string;
  servers: string[];
  /** Why pushes that were turned on are now off. */
  stopped?: string;
  last_push?: { timestamp: string; sent: boolean; problem: string };
}

export interface Frames {
  authenticated: Identity;
  auth_error: { code: string; error: string };
  message: Message;
  message_removed: Position & { message_id: string; group_id: string };
  message_edited: Edit & { group_id: string };
  message_streaming: Pick<Message, "id" | "group_id" | "user_id" | "username" | "bot_name" | "to"> & {
    text: string;
    /** The code points before this piece. */
    offset: number;
  };
  stream_broken: { id: string };
  form_closed: Position & { message_id: string; group_id: string; closed_by: string };
  form_result: { message_id: string };
  bot_status: {
    bot_name: string;
    message_id: string;
    status: "away" | "held" | "delivered" | "dropped" | "refused";
    message: string;
  };
  reaction_added: Message;
  reaction_toggled: Message;
  reaction_removed: Message;
  label_assigned: LabelFrame;
  labels_superseded: Superseding & { group_id: string };
  unread: UnreadEntry;
  mentioned: { group_id: string };
  subscription_caught_up: { name: string };
  group_list: { groups: Group[] };
  group_created: Group;
  group_deleted: { group_id: string };
  joined_group: { group_id: string; members: Member[] };
  members_updated: { group_id: string; members: Member[] };
  member_added: { group_id: string; added_by: string };
  user_joined: { group_id: string; user_id: string };
  left_group: { group_id: string; removed_by?: string };
  user_typing: { user_id: string; username: string; group_id: string };
  bot_list: { bots: Bot[] };
  bot_not_found: { bot_name: string; message: string };
  ntfy_prefs: NtfyPrefs;
  error: { code: string; error: string; name?: string };
  fetch_history_result: Page;
  fetch_messages_result: Page;
  fetch_trace_result: TracePage;
  fetch_answers_result: Page;
  search_result: SearchPage;
}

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

/** Its labels say where it is going. Anyone may write them, so they are not facts stated by their origin. */
export const isAddressed = (message: Message): boolean => ["rpc_request", "form_submission"].includes(message.type);

export const labelsOn = (message: Message): Label[] =>
  (message.labels ?? []).map(([origin, label, semver, metadata]) => ({ origin, label, semver, metadata }));

export const identityOf = (label: Label): string => JSON.stringify([label.origin, label.label, label.semver]);

export const formHandling = (message: Message): Fields => message.metadata?.meadows?.form_handling ?? {};

export const isFormLabel = (label: Label): boolean => label.origin === "meadows" && label.label === "interactive-form";

export function answersIn(submission: Message): Fields {
  const { response } = formHandling(submission);
  return response && typeof response === "object" ? (response as Fields) : {};
}

export function randomHex(bytes: number): string {
  return Array.from(crypto.getRandomValues(new Uint8Array(bytes)), (byte) => byte.toString(16).padStart(2, "0")).join(
    "",
  );
}

let lastIdTime = 0;

/** A tab's ids sort in the order in which they were made. */
export function newMessageId(): string {
  lastIdTime = Math.max(Date.now(), lastIdTime + 1);
  return `${String(lastIdTime).padStart(13, "0")}-${randomHex(6)}`;
}
