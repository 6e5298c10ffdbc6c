import { UserPlus } from "lucide";
import { GENERAL, MEMBERS_LISTED, type Member, botId, isBot } from "../../protocol";
import { whoReads } from "../../state/audience";
import { botWithId, botsHearing, groups, joined, members } from "../../state/directory";
import { isMe } from "../../state/session";
import { AddMembers } from "../dialogs/choosing";
import { Avatar } from "../parts/Avatar";
import { Icon } from "../parts/Icon";
import { Name } from "../parts/Name";
import { show } from "../parts/Overlay";
import { showProfile } from "../parts/Profile";

export function Members({ groupId }: { groupId: string }) {
  const group = groups.value.get(groupId);
  if (!group) return null;
  if (!joined.value.has(groupId)) return <p class="muted">Join the group to see who is in it.</p>;
  const all = members.value.get(groupId) ?? [];
  const people = all.filter((member) => !isBot(member.user_id));
  const registered = botsHearing(group).map((bot) => ({ user_id: botId(bot), username: bot.name, online: true }));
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
      <Section title="Online" listed={people.filter((member) => member.online)} />
      <Section title="Bots" listed={[...registered, ...otherBots]} />
      <Section title="Offline" listed={people.filter((member) => !member.online)} />
      {all.length >= MEMBERS_LISTED && <p class="muted small">Only the first {MEMBERS_LISTED} members are listed.</p>}
    </>
  );
}

function Section({ title, listed }: { title: string; listed: Member[] }) {
  if (!listed.length) return null;
  const sorted = listed.toSorted((a, b) => Number(b.online) - Number(a.online) || a.username.localeCompare(b.username));
  return (
    <section aria-label={title}>
      <h3>
        {title} <span>{listed.length}</span>
      </h3>
      <ul>
        {sorted.map((member) => (
          <li key={member.user_id}>
            <button
              class={member.online ? "member" : "member away"}
              aria-haspopup="dialog"
              onClick={(event) => showProfile(event.currentTarget, member)}
            >
              <Avatar userId={member.user_id} online={member.online} />
              <span class="two-lines">
                <Name of={member} />
                <bdi>{isMe(member.user_id) ? "you" : botWithId(member.user_id)?.description}</bdi>
              </span>
            </button>
          </li>
        ))}
      </ul>
    </section>
  );
}
