import { Activity, Ellipsis, Hash, LogOut, Menu, Trash2, Users, WifiOff } from "lucide";
import { call, interrupted } from "../../hub";
import { GENERAL, type Group } from "../../protocol";
import { isMember, timeline } from "../../state/conversation";
import { groups, join } from "../../state/directory";
import { drawerOpen, go, linkTo, panel } from "../../state/navigation";
import { may, me } from "../../state/session";
import { unreadTotal } from "../../state/unread";
import { Confirm } from "../dialogs/Confirm";
import { Problem, useAttempt } from "../parts/forms";
import { Icon, IconButton } from "../parts/Icon";
import { MenuItem, Popup, show } from "../parts/Overlay";
import { Composer } from "./Composer";
import { MessageList } from "./MessageList";

export function Chat() {
  const open = timeline.value;
  const group = groups.value.get(open.groupId);
  return (
    <main class="chat">
      <Header group={group} />
      {interrupted.value && (
        <p class="banner" role="status">
          <Icon of={WifiOff} /> Reconnecting… What you send will go out when the hub is back.
        </p>
      )}
      {group ? (
        <div class="conversation" key={group.id}>
          <MessageList timeline={open} group={group} />
          {isMember.value ? <Composer group={group} /> : <JoinBar group={group} />}
        </div>
      ) : (
        <div class="empty">
          <h2>This group is not here</h2>
          <p>It has been deleted, or the link is wrong.</p>
          <a href={linkTo(GENERAL)}>Go to general</a>
        </div>
      )}
    </main>
  );
}

function Header({ group }: { group: Group | undefined }) {
  const kind = panel.value?.kind;
  const toggle = (wanted: "members" | "inspector") => () => (panel.value = kind === wanted ? null : { kind: wanted });
  return (
    <header class="bar">
      <IconButton
        icon={Menu}
        label="Show groups"
        class={unreadTotal.value ? "drawer-button dotted" : "drawer-button"}
        onClick={() => (drawerOpen.value = true)}
      />
      <h1>
        <Icon of={Hash} />
        <bdi class="one-line">{group?.name ?? timeline.value.groupId}</bdi>
      </h1>
      <bdi class="description one-line muted">{group?.description}</bdi>
      <button class="button quiet" aria-label="Members" aria-pressed={kind === "members"} onClick={toggle("members")}>
        <Icon of={Users} /> <span class="roomy">Members</span>
      </button>
      <button
        class="button quiet"
        aria-label="Inspector"
        aria-pressed={kind === "inspector"}
        onClick={toggle("inspector")}
      >
        <Icon of={Activity} /> <span class="roomy">Inspector</span>
      </button>
      {group && group.id !== GENERAL && (isMember.value || mayDelete(group)) && (
        <IconButton
          icon={Ellipsis}
          label="Group actions"
          onClick={(button) => show(<GroupMenu anchor={button} group={group} />)}
        />
      )}
    </header>
  );
}

const mayDelete = (group: Group) => may("moderate") || group.created_by === me.value?.user_id;

function GroupMenu({ anchor, group }: { anchor: Element; group: Group }) {
  const thenGoHome = (event: string) => () => call(event, { group_id: group.id }).then(() => go(GENERAL));
  const leave = () => thenGoHome("leave_group")().catch((refusal) => (timeline.value.problem.value = refusal.message));
  const confirmDeleting = () =>
    show(
      <Confirm title={`Delete ${group.name}?`} action="Delete group" work={thenGoHome("delete_group")}>
        The group closes for everyone. Its log is moved to the hub's archive, where only the operator can read it.
      </Confirm>,
    );
  return (
    <Popup anchor={anchor} label="Group actions">
      {isMember.value && <MenuItem icon={LogOut} label="Leave group" onChoose={leave} />}
      {mayDelete(group) && <MenuItem icon={Trash2} label="Delete group" danger onChoose={confirmDeleting} />}
    </Popup>
  );
}

function JoinBar({ group }: { group: Group }) {
  const attempt = useAttempt();
  return (
    <div class="join-bar">
      <p>
        You are reading <bdi class="strong">{group.name}</bdi>. Join to write, and to see new messages arrive.
      </p>
      <button class="button primary" onClick={() => attempt.run(() => join(group.id))}>
        Join group
      </button>
      <Problem text={attempt.problem.value} />
    </div>
  );
}
