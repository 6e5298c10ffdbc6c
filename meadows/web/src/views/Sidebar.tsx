import { ChevronsUpDown, Compass, type IconNode, Plus, Tags, UserPlus, Users, Webhook } from "lucide";
import { useEffect, useRef } from "preact/hooks";
import { online } from "../hub";
import { type Group, handleOf } from "../protocol";
import { groups, joined, otherIn } from "../state/directory";
import { drawerOpen, linkTo, onLinkClick, panel, place } from "../state/navigation";
import { may, me } from "../state/session";
import { countText, unread } from "../state/unread";
import { AccountMenu } from "./AccountMenu";
import { NewDirect } from "./dialogs/choosing";
import { BrowseGroups, CreateGroup } from "./dialogs/groups";
import { Hooks } from "./dialogs/Hooks";
import { Invite } from "./dialogs/Invite";
import { PushesStopped } from "./dialogs/Notifications";
import { GroupIcon } from "./parts/audience";
import { Avatar } from "./parts/Avatar";
import { Icon, IconButton, Logo } from "./parts/Icon";
import { Name } from "./parts/Name";
import { show } from "./parts/Overlay";

const openPanel = (kind: "labels" | "people") => ([drawerOpen.value, panel.value] = [false, { kind }]);

export function Sidebar() {
  const self = me.value!;
  const nav = useRef<HTMLElement>(null);
  useEffect(() => void (drawerOpen.value && nav.current?.querySelector("a")?.focus()), [drawerOpen.value]);
  const listed = [...groups.value.values()].filter(
    (group) => joined.value.has(group.id) || unread.value.has(group.id) || group.id === place.value.groupId,
  );
  const link = (group: Group) => <GroupLink key={group.id} group={group} />;
  return (
    <nav class="sidebar" aria-label="Groups" ref={nav}>
      <div class="brand">
        <Logo /> Meadows
      </div>
      <div class="sidebar-scroll">
        <div class="sidebar-heading">
          <h2>Groups</h2>
          <IconButton icon={Plus} label="Create a group" onClick={() => show(<CreateGroup />)} />
        </div>
        <ul>{listed.filter((group) => !group.direct).map(link)}</ul>
        <Tool icon={Compass} label="Browse groups" onClick={() => show(<BrowseGroups />)} />
        <div class="sidebar-heading">
          <h2>Direct messages</h2>
          <IconButton icon={Plus} label="New direct message" onClick={() => show(<NewDirect />)} />
        </div>
        <ul>{listed.filter((group) => group.direct).map(link)}</ul>
      </div>
      <div class="sidebar-tools">
        <Tool icon={Tags} label="Labels" onClick={() => openPanel("labels")} />
        {(may("user-invite") || may("bot-invite")) && (
          <Tool icon={UserPlus} label="Invite" onClick={() => show(<Invite />)} />
        )}
        {may("bot-invite") && <Tool icon={Webhook} label="Hooks" onClick={() => show(<Hooks />)} />}
        <PushesStopped />
        {may("moderate") && <Tool icon={Users} label="People" onClick={() => openPanel("people")} />}
      </div>
      <button
        class="account"
        aria-haspopup="dialog"
        onClick={(event) => show(<AccountMenu anchor={event.currentTarget} />)}
      >
        <Avatar userId={self.user_id} online={online.value} />
        <span class="two-lines">
          <bdi class="strong">{self.username}</bdi>
          <span>
            <bdi>@{handleOf(self.user_id)}</bdi>
            {may("moderate") && " · Moderator"}
          </span>
        </span>
        <span class="unseen">Account and settings</span>
        <Icon of={ChevronsUpDown} />
      </button>
    </nav>
  );
}

function Tool({ icon, label, onClick }: { icon: IconNode; label: string; onClick: () => void }) {
  return (
    <button class="nav-item" onClick={onClick}>
      <Icon of={icon} /> {label}
    </button>
  );
}

function GroupLink({ group }: { group: Group }) {
  const [waiting, other] = [unread.value.get(group.id), otherIn(group)];
  return (
    <li>
      <a
        class={waiting ? "nav-item unread" : "nav-item"}
        href={linkTo(group.id)}
        aria-current={place.value.groupId === group.id ? "page" : undefined}
        onClick={onLinkClick(group.id)}
      >
        <GroupIcon group={group} />
        {other ? <Name of={other} /> : <bdi class="one-line">{group.name}</bdi>}
        {group.private && !other && <span class="unseen">private</span>}
        {waiting && (
          <span class={waiting.concernsMe ? "count urgent" : "count"}>
            {countText(waiting.count)}
            <span class="unseen">{waiting.concernsMe ? " unread, some for you" : " unread"}</span>
          </span>
        )}
      </a>
    </li>
  );
}
