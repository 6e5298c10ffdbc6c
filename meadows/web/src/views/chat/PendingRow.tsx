import { online } from "../../hub";
import { timeline } from "../../state/conversation";
import { replyTo, startWith } from "../../state/drafts";
import { type Outgoing, outbox, send } from "../../state/outbox";
import { me } from "../../state/session";
import { PrivateNote } from "../parts/audience";
import { Avatar } from "../parts/Avatar";
import { Name } from "../parts/Name";
import { Problem } from "../parts/warnings";
import { Markdown } from "./Markdown";

export function PendingRow({ outgoing, continues }: { outgoing: Outgoing; continues: boolean }) {
  const self = me.value!;
  function edit() {
    outbox.drop(outgoing.id);
    startWith(outgoing.groupId, outgoing.content, outgoing.to);
    const quoted = timeline.value.find(outgoing.quotedId ?? "");
    if (quoted) replyTo(quoted.message, outgoing.to);
  }
  const remedies = { "Try again": () => send(outgoing), Edit: edit, Discard: () => outbox.drop(outgoing.id) };
  return (
    <div class={continues ? "message pending continues" : "message pending"}>
      <div class="gutter">{!continues && <Avatar userId={self.user_id} />}</div>
      <div class="body">
        <header class={continues ? "unseen" : undefined}>
          <Name of={self} />
        </header>
        <PrivateNote to={outgoing.to} />
        <Markdown content={outgoing.content} />
        {!outgoing.refusal &&
          (online.value ? (
            <p class="sending">Sending…</p>
          ) : (
            <p class="muted small">Not sent yet. Waiting for the connection</p>
          ))}
        <Problem text={outgoing.refusal ? `Not sent. ${outgoing.refusal}` : ""} remedies={remedies} />
      </div>
    </div>
  );
}
