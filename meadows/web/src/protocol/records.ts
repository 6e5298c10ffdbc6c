// The records of docs/log-format.md, as the hub serves them. What a sender chooses freely is `unknown`.

export const CHAT_TYPES = ["user", "bot", "webhook", "system"] as const;
export const MESSAGE_TYPES = [...CHAT_TYPES, "reaction", "rpc_request", "rpc_response", "form_submission"] as const;
export const EVENTS = [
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
  /** Only a form has these two. */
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
