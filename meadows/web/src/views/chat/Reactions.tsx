import { fullName } from "../../content/names";
import { clipped } from "../../content/text";
import { call } from "../../hub";
import { type Message, senderOf } from "../../protocol";
import { isMember } from "../../state/conversation";
import type { Entry } from "../../state/entry";
import { reportFailure } from "../../state/notice";
import { isMe } from "../../state/session";

const KINDS_SHOWN = 40;

export function toggleReaction(entry: Entry, emoji: string): void {
  call("add_reaction", { emoji, target_message_id: entry.message.id }).then(
    () => (entry.notice.value = ""),
    (refusal) => reportFailure(refusal, entry.notice),
  );
}

export function Reactions({ entry, standing }: { entry: Entry; standing: Message[] }) {
  const kinds = [...Map.groupBy(standing, (reaction) => reaction.emoji ?? "")].slice(0, KINDS_SHOWN);
  return (
    <div class="chips" role="group" aria-label="Reactions">
      {kinds.map(([emoji, reactions]) => (
        <button
          key={emoji}
          class="chip reaction"
          title={clipped(reactions.map(senderOf).map(fullName).join(", "), 300)}
          aria-pressed={reactions.some((reaction) => isMe(reaction.user_id))}
          disabled={!isMember.value}
          onClick={() => toggleReaction(entry, emoji)}
        >
          <bdi class="emoji one-line">{emoji}</bdi> {reactions.length}
        </button>
      ))}
    </div>
  );
}
