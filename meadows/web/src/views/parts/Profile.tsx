// The card of a person or a bot, with all that the user can do about them.
import { AtSign, Eraser, KeyRound, Lock, MessageCircle, ShieldOff, Trash2, UserMinus } from "lucide";
import { call } from "../../hub";
import { GENERAL, type Group, type Person, handleOf, isBot } from "../../protocol";
import { isMember, timeline } from "../../state/conversation";
import { botWithId, groups, members } from "../../state/directory";
import { startWith } from "../../state/drafts";
import { uncoverChat } from "../../state/navigation";
import { reportFailure } from "../../state/notice";
import { nameOf, openDirect } from "../../state/people";
import { isMe, may } from "../../state/session";
import { Confirm } from "../dialogs/Confirm";
import { Erase } from "../dialogs/Erase";
import { Purge } from "../dialogs/moderating";
import { NewLink } from "../dialogs/NewLink";
import { Revoke } from "../dialogs/Revoke";
import { Avatar } from "./Avatar";
import { MenuItem, Popup, dismiss, show } from "./Overlay";

export const showProfile = (anchor: Element, person: Person): void => show(<Profile anchor={anchor} person={person} />);

function Profile({ anchor, person }: { anchor: Element; person: Person }) {
  const { user_id: userId } = person;
  const [bot, handle] = [botWithId(userId), handleOf(userId)];
  const group = groups.value.get(timeline.value.groupId);
  const member = group && members.value.get(group.id)?.find((each) => each.user_id === userId);
  const canHear = group && isMember.value && !isMe(userId) && (member || !group.private);
  const write = (text: string, to?: string[]) => (dismiss(), uncoverChat(), startWith(group!.id, text, to));
  const mayRemove = member && !group.direct && group.id !== GENERAL && (may("moderate") || isMe(group.created_by));
  return (
    <Popup anchor={anchor} label={person.username}>
      <div class="profile">
        <Avatar userId={userId} online={!!bot || member?.online} />
        <span class="two-lines">
          <bdi class="strong">{person.username}</bdi>
          <span>
            <bdi>@{handle}</bdi> · <bdi>{userId}</bdi>
          </span>
        </span>
      </div>
      {bot?.description && <p class="about">{bot.description}</p>}
      {canHear &&
        bot?.commands.map((command) => (
          <button class="menu-item command" onClick={() => write(`@${handle} ${command.name} `)}>
            <code>{command.name}</code> <span class="muted">{command.description}</span>
          </button>
        ))}
      {!isMe(userId) && !(group?.direct && member) && (
        <MenuItem icon={MessageCircle} label="Direct message" does={() => openDirect(userId).catch(reportFailure)} />
      )}
      {canHear && !group.direct && (
        <>
          <MenuItem icon={AtSign} label="Mention" does={() => write(`@${handle} `)} />
          <MenuItem icon={Lock} label="Write privately here" does={() => write(bot ? `@${handle} ` : "", [userId])} />
        </>
      )}
      {mayRemove && !isMe(userId) && (
        <MenuItem
          icon={UserMinus}
          label="Remove from group"
          danger
          does={<RemoveMember group={group} userId={userId} />}
        />
      )}
      {may("moderate") && <Moderation userId={userId} />}
    </Popup>
  );
}

function Moderation({ userId }: { userId: string }) {
  const [role, thing] = isBot(userId) ? ["bot", "token"] : ["user", "link"];
  return (
    <>
      <hr />
      {may(`${role}-invite`) && <MenuItem icon={KeyRound} label={`New ${thing}`} does={<NewLink userId={userId} />} />}
      <MenuItem icon={Trash2} label="Remove recent messages" danger does={<Purge userId={userId} />} />
      <MenuItem icon={ShieldOff} label="Revoke tokens" danger does={<Revoke userId={userId} />} />
      <MenuItem icon={Eraser} label="Erase everything" danger does={<Erase what={{ user_id: userId }} />} />
    </>
  );
}

function RemoveMember({ group, userId }: { group: Group; userId: string }) {
  return (
    <Confirm
      title={`Remove ${nameOf(userId)} from ${group.name}?`}
      action="Remove"
      work={() => call("remove_member", { group_id: group.id, user_id: userId })}
    >
      {group.private
        ? "They can no longer read any of it. What they wrote stays."
        : "The group is open, so they can still read it and join again."}
    </Confirm>
  );
}
