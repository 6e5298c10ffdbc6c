import { AtSign, ShieldOff } from "lucide";
import { type Bot, type Member, isBot } from "../../protocol";
import { bots, joined, members } from "../../state/directory";
import { startWith } from "../../state/drafts";
import { place, uncoverChat } from "../../state/navigation";
import { may, me } from "../../state/session";
import { Revoke } from "../dialogs/Revoke";
import { Avatar } from "../parts/Avatar";
import { MenuItem, Popup, dismiss, show } from "../parts/Overlay";

const LISTED = 200;

export function Members({ groupId }: { groupId: string }) {
  if (!joined.value.has(groupId)) return <p class="muted">Join the group to see who is in it.</p>;
  const all = members.value.get(groupId) ?? [];
  const people = all.filter((member) => !isBot(member.user_id));
  // A registered bot answers a mention in any group, whether or not it is a member.
  const registered = bots.value.map((bot) => ({ user_id: `bot-${bot.name}`, username: bot.name, online: true }));
  const otherBots = all.filter((member) => isBot(member.user_id) && !botNamed(member));
  return (
    <>
      <Section title="Online" listed={people.filter((member) => member.online)} />
      <Section title="Bots" listed={[...registered, ...otherBots]} />
      <Section title="Offline" listed={people.filter((member) => !member.online)} />
      {all.length >= LISTED && <p class="muted small">Only the first {LISTED} members are listed.</p>}
    </>
  );
}

const botNamed = (member: Member): Bot | undefined => bots.value.find((bot) => `bot-${bot.name}` === member.user_id);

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
              onClick={(event) => show(<Card anchor={event.currentTarget} member={member} />)}
            >
              <Avatar userId={member.user_id} online={member.online} />
              <span class="two-lines">
                <span>
                  <bdi>{member.username}</bdi>{" "}
                  {member.user_id === me.value?.user_id && <span class="muted">(you)</span>}
                </span>
                <bdi>{botNamed(member)?.description}</bdi>
              </span>
            </button>
          </li>
        ))}
      </ul>
    </section>
  );
}

function Card({ anchor, member }: { anchor: Element; member: Member }) {
  const bot = botNamed(member);
  const write = (text: string) => (
    dismiss(),
    uncoverChat(),
    startWith(place.value.groupId, `@${member.username} ${text}`)
  );
  return (
    <Popup anchor={anchor} label={member.username}>
      <div class="profile">
        <Avatar userId={member.user_id} online={member.online} />
        <span class="two-lines">
          <bdi class="strong">{member.username}</bdi>
          <span>
            <bdi>{member.user_id}</bdi> · {member.online ? "online" : "offline"}
          </span>
        </span>
      </div>
      {bot?.description && <p class="about">{bot.description}</p>}
      {bot?.commands.map((command) => (
        <button class="menu-item command" onClick={() => write(`${command.name} `)}>
          <code>{command.name}</code> <span class="muted">{command.description}</span>
        </button>
      ))}
      <MenuItem icon={AtSign} label="Mention" onChoose={() => write("")} />
      {may("moderate") && (
        <MenuItem
          icon={ShieldOff}
          label="Revoke tokens"
          danger
          onChoose={() => show(<Revoke userId={member.user_id} />)}
        />
      )}
    </Popup>
  );
}
