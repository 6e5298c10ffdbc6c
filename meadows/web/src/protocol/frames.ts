// The frames and acks of docs/protocol.md.
import type { Edit, Label, LogRecord, Message, Position, Superseding } from "./records";

export interface Page {
  request_id: number;
  messages: LogRecord[];
  has_more: boolean;
  /** If there is more, this is the `before` or `after` of the next page. Even an empty page can have one. */
  next?: number;
  last_seq: number;
  timestamp: string;
  /** Where the page begins, if the position that was asked for is not in the log's history. It can be 0. */
  rewound_to?: number;
}

export interface TracePage extends Page {
  group_id: string;
  /** The parts of the trace that lie in other groups. */
  elsewhere: { group_id: string; messages: LogRecord[] }[];
}

interface SearchPage {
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

/** The count and the mentions cover the log up to `last_seq`. */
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
