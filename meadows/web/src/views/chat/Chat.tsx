import { Lock, WifiOff, X } from "lucide";
import { interrupted } from "../../hub";
import { GENERAL, type Group } from "../../protocol";
import { isMember, isReadable, timeline } from "../../state/conversation";
import { groups, join } from "../../state/directory";
import { linkTo } from "../../state/navigation";
import { notice } from "../../state/notice";
import { useAttempt } from "../parts/forms";
import { Icon, IconButton } from "../parts/Icon";
import { Problem } from "../parts/warnings";
import { ChatHeader } from "./ChatHeader";
import { Composer } from "./Composer";
import { MessageList } from "./MessageList";

export function Chat() {
  const open = timeline.value;
  const group = groups.value.get(open.groupId);
  return (
    <main class="chat">
      <ChatHeader group={group} />
      {interrupted.value && (
        <p class="banner" role="status">
          <Icon of={WifiOff} /> Reconnecting… What you send will go out when the hub is back.
        </p>
      )}
      {notice.value && (
        <p class="banner news" role="status">
          <span>{notice.value}</span>
          <IconButton icon={X} label="Dismiss" onClick={() => (notice.value = "")} />
        </p>
      )}
      {group && !isReadable.value ? (
        <Locked group={group} />
      ) : group ? (
        <div class="conversation" key={group.id}>
          <MessageList timeline={open} group={group} />
          {isMember.value ? <Composer group={group} /> : <JoinBar group={group} />}
        </div>
      ) : (
        <div class="empty">
          <h2>This group is not here</h2>
          <p>It has been deleted, it is private, or the link is wrong.</p>
          <a href={linkTo(GENERAL)}>Go to general</a>
        </div>
      )}
    </main>
  );
}

function JoinBar({ group }: { group: Group }) {
  return (
    <div class="join-bar">
      <p>
        You are reading <bdi class="strong">{group.name}</bdi>. Join to write, and to see new messages arrive.
      </p>
      <JoinButton group={group} />
    </div>
  );
}

/** What a moderator sees of a private group that they are not in. */
function Locked({ group }: { group: Group }) {
  return (
    <div class="empty">
      <span class="emblem">
        <Icon of={Lock} />
      </span>
      <h2>This group is private</h2>
      <p>As a moderator you can join it and read its history. Its members will see that you have.</p>
      <JoinButton group={group} />
    </div>
  );
}

function JoinButton({ group }: { group: Group }) {
  const attempt = useAttempt();
  return (
    <>
      <button class="button primary" onClick={() => attempt.run(() => join(group.id))}>
        Join group
      </button>
      <Problem text={attempt.problem.value} />
    </>
  );
}
