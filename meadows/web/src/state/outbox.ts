// Messages on their way to the hub.
import { clipped } from "../content/text";
import * as hub from "../hub";
import { newMessageId } from "../protocol";
import { deliver } from "./delivery";
import { notice } from "./notice";
import { Unsent, type UnsentItem } from "./unsent";

export interface Outgoing extends UnsentItem {
  content: string;
  quotedId?: string;
  to?: string[];
}

export const outbox = new Unsent<Outgoing>("message", send);

export function post(message: Omit<Outgoing, "id">): void {
  send({ id: newMessageId(), ...message });
}

export function send(outgoing: Outgoing): void {
  const { id, groupId, content, quotedId, to } = outgoing;
  outbox.put({ ...outgoing, refusal: undefined });
  deliver("message", { id, group_id: groupId, content, to, quoted_message: quotedId && { id: quotedId } }).then(
    () => outbox.drop(id),
    (problem) => {
      if (!hub.isRefusal(problem, "unknown_group")) return outbox.put({ ...outgoing, refusal: hub.reasonOf(problem) });
      // There is no history left to show its row in.
      outbox.drop(id);
      notice.value = `Your message “${clipped(content, 500)}” was not sent, because its group had gone.`;
    },
  );
}
