import { signal } from "@preact/signals";
import { ClipboardX, Download, Ellipsis, Eraser, Link, Lock, Pencil, Reply, SmilePlus, Trash2, Workflow } from "lucide";
import { call } from "../../hub";
import { isMember } from "../../state/conversation";
import { groups } from "../../state/directory";
import { editing, replyTo } from "../../state/drafts";
import type { Entry } from "../../state/entry";
import { exportAnswers } from "../../state/export";
import { linkTo, panel } from "../../state/navigation";
import { reportFailure } from "../../state/notice";
import { isMe, may } from "../../state/session";
import { Confirm } from "../dialogs/Confirm";
import { Erase } from "../dialogs/Erase";
import { RemoveReactions } from "../dialogs/moderating";
import { Copyable } from "../parts/Copyable";
import { IconButton } from "../parts/Icon";
import { Dialog, MenuItem, Popup, show } from "../parts/Overlay";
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
      {canAct && isMe(message.user_id) && (
        <IconButton
          icon={Pencil}
          label="Edit"
          onClick={() => (editing.value = { id: message.id, text: signal(message.content) })}
        />
      )}
      <IconButton
        icon={Workflow}
        label="Trace"
        onClick={() => (panel.value = { kind: "trace", messageId: message.id })}
      />
      {!message.removed && (isMe(message.user_id) || may("moderate")) && (
        <IconButton icon={Trash2} label="Remove" class="danger" onClick={confirmRemoving} />
      )}
      <IconButton icon={Ellipsis} label="More" onClick={(button) => show(<More anchor={button} entry={entry} />)} />
    </div>
  );
}

const canReplyPrivately = ({ message }: Entry) =>
  isMember.value && !message.removed && !isMe(message.user_id) && !groups.value.get(message.group_id)?.direct;

const canClose = ({ message, isForm }: Entry) =>
  isForm && !message.removed && !message.closed && (isMe(message.user_id) || may("moderate"));

function More({ anchor, entry }: { anchor: Element; entry: Entry }) {
  const { message } = entry;
  const closeDialog = (
    <Confirm title="Close this form?" action="Close form" work={() => call("close_form", { message_id: message.id })}>
      It takes no more answers, and cannot be opened again. Those given so far stand.
    </Confirm>
  );
  const linkDialog = (
    <Dialog title="Link to this message">
      <Copyable label="It opens for those who can read the message" text={linkTo(message.group_id, message.id)} />
    </Dialog>
  );
  const saveAnswers = () => exportAnswers(message).catch((problem) => reportFailure(problem, entry.notice));
  return (
    <Popup anchor={anchor} label="More actions">
      {canReplyPrivately(entry) && (
        <MenuItem icon={Lock} label="Reply privately" does={() => replyTo(message, [message.user_id])} />
      )}
      <MenuItem icon={Link} label="Copy link" does={linkDialog} />
      {entry.isForm && isMe(message.user_id) && (
        <MenuItem icon={Download} label="Save answers as CSV" does={saveAnswers} />
      )}
      {canClose(entry) && <MenuItem icon={ClipboardX} label="Close form" does={closeDialog} />}
      {may("moderate") && !message.removed && entry.reactions.size > 0 && (
        <MenuItem icon={SmilePlus} label="Remove reactions" does={<RemoveReactions entry={entry} />} />
      )}
      {may("moderate") && (
        <MenuItem icon={Eraser} label="Erase" danger does={<Erase what={{ message_id: message.id }} />} />
      )}
    </Popup>
  );
}
