import { Reply, SmilePlus, Trash2, Workflow } from "lucide";
import { call } from "../../hub";
import { isMember } from "../../state/conversation";
import { replyTo } from "../../state/drafts";
import type { Entry } from "../../state/entry";
import { panel } from "../../state/navigation";
import { may, me } from "../../state/session";
import { Confirm } from "../dialogs/Confirm";
import { IconButton } from "../parts/Icon";
import { show } from "../parts/Overlay";
import { EmojiPicker } from "./EmojiPicker";
import { toggleReaction } from "./Reactions";

export function MessageActions({ entry }: { entry: Entry }) {
  const { message } = entry;
  const canAct = isMember.value && !message.removed;
  const pickEmoji = (button: Element) =>
    show(<EmojiPicker anchor={button} onPick={(emoji) => toggleReaction(entry, emoji)} />);
  const confirmRemoving = () =>
    show(
      <Confirm
        title="Remove this message?"
        action="Remove"
        work={() => call("remove_message", { message_id: message.id })}
      >
        It is hidden from everyone, in quotes too. Its text stays in the group's log, which only the operator can read.
      </Confirm>,
    );
  return (
    <div class="actions" role="group" aria-label="Message actions">
      {canAct && <IconButton icon={SmilePlus} label="React" onClick={pickEmoji} />}
      {canAct && <IconButton icon={Reply} label="Reply" onClick={() => replyTo(message)} />}
      <IconButton
        icon={Workflow}
        label="Trace"
        onClick={() => (panel.value = { kind: "trace", messageId: message.id })}
      />
      {canAct && (message.user_id === me.value?.user_id || may("moderate")) && (
        <IconButton icon={Trash2} label="Remove" class="danger" onClick={confirmRemoving} />
      )}
    </div>
  );
}
