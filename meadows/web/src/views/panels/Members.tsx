import { UserPlus } from "lucide";
import { GENERAL, MEMBERS_LISTED, type Member, botId, isBot } from "../../protocol";
import { whoReads } from "../../state/audience";
import { botWithId, botsReachableIn, groups, joined, members } from "../../state/directory";
import { isMe } from "../../state/session";
import { AddMembers } from "../dialogs/choosing";
import { Icon } from "../parts/Icon";
import { PersonItem, Section } from "../parts/lists";
import { show } from "../parts/Overlay";
import { showProfile } from "../parts/Profile";

export function Members({ groupId }: { groupId: string }) {
  const group = groups.value.get(groupId);
  if (!group) return null;
  if (!joined.value.has(groupId)) return <p class="muted">Join the group to see who is in it.</p>;
  const all = members.value.get(groupId) ?? [];
  const people = all.filter((member) => !isBot(member.user_id));
  const registered = botsReachableIn(group).map((bot) => ({ user_id: botId(bot), username: bot.name, online: true }));
  const otherBots = all.filter((member) => isBot(member.user_id) && !botWithId(member.user_id));
  return (
    <>
      <div class="panel-intro">
        <p class="muted small">{whoReads(group)}</p>
        {!group.direct && groupId !== GENERAL && (
          <button class="button compact" onClick={() => show(<AddMembers group={group} />)}>
            <Icon of={UserPlus} /> Add people or bots
          </button>
        )}
      </div>
      <MemberList title="Online" listed={people.filter((member) => member.online)} />
      <MemberList title="Bots" listed={[...registered, ...otherBots]} />
      <MemberList title="Offline" listed={people.filter((member) => !member.online)} />
      {all.length >= MEMBERS_LISTED && <p class="muted small">Only the first {MEMBERS_LISTED} members are listed.</p>}
    </>
  );
}

function MemberList({ title, listed }: { title: string; listed: Member[] }) {
  const sorted = listed.toSorted((a, b) => Number(b.online) - Number(a.online) || a.username.localeCompare(b.username));
  return (
    <Section title={title} count={listed.length}>
      <ul>
        {sorted.map((member) => (
          <PersonItem
            key={member.user_id}
            person={member}
            online={member.online}
            detail={isMe(member.user_id) ? "you" : botWithId(member.user_id)?.description}
            opens="dialog"
            onChoose={(button) => showProfile(button, member)}
          />
        ))}
      </ul>
    </Section>
  );
}
