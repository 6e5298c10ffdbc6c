import { Activity, Ellipsis, LogOut, Menu, Search, Trash2, UserPlus, Users } from "lucide";
import { call } from "../../hub";
import { GENERAL, type Group } from "../../protocol";
import { whoReads } from "../../state/audience";
import { isMember, isReadable } from "../../state/conversation";
import { otherIn } from "../../state/directory";
import { drawerOpen, go, panel } from "../../state/navigation";
import { reportFailure } from "../../state/notice";
import { isMe, may } from "../../state/session";
import { unreadTotal } from "../../state/unread";
import { AddMembers } from "../dialogs/choosing";
import { Confirm } from "../dialogs/Confirm";
import { GroupIcon } from "../parts/audience";
import { Icon, IconButton } from "../parts/Icon";
import { Name } from "../parts/Name";
import { MenuItem, Popup, show } from "../parts/Overlay";

const PANELS = [
  ["search", "Search", Search],
  ["members", "Members", Users],
  ["inspector", "Inspector", Activity],
] as const;

export function ChatHeader({ group }: { group: Group | undefined }) {
  const [openKind, other] = [panel.value?.kind, group && otherIn(group)];
  return (
    <header class="bar">
      <IconButton
        icon={Menu}
        label="Show groups"
        class={unreadTotal.value ? "drawer-button dotted" : "drawer-button"}
        onClick={() => (drawerOpen.value = true)}
      />
      <h1>
        <GroupIcon group={group} />
        {other ? <Name of={other} /> : <bdi class="one-line">{group?.name ?? "Meadows"}</bdi>}
      </h1>
      <bdi class="description one-line muted">
        {[group?.private && isReadable.value && whoReads(group), group?.description].filter(Boolean).join(" ")}
      </bdi>
      {PANELS.map(([kind, name, icon]) => (
        <button
          class="button quiet"
          aria-label={name}
          aria-pressed={kind === openKind}
          onClick={() => (panel.value = kind === openKind ? null : { kind })}
        >
          <Icon of={icon} /> <span class="roomy">{name}</span>
        </button>
      ))}
      {group && group.id !== GENERAL && !group.direct && (isMember.value || mayDelete(group)) && (
        <IconButton
          icon={Ellipsis}
          label="Group actions"
          onClick={(button) => show(<GroupMenu anchor={button} group={group} />)}
        />
      )}
    </header>
  );
}

const mayDelete = (group: Group) => may("moderate") || isMe(group.created_by);

function GroupMenu({ anchor, group }: { anchor: Element; group: Group }) {
  const thenGoHome = (event: string) => () => call(event, { group_id: group.id }).then(() => go(GENERAL));
  const leaveDialog = (
    <Confirm title={`Leave ${group.name}?`} action="Leave group" work={thenGoHome("leave_group")}>
      It is private. You can no longer read it, unless a member adds you again.
    </Confirm>
  );
  const leave = group.private ? leaveDialog : () => thenGoHome("leave_group")().catch(reportFailure);
  const deleteDialog = (
    <Confirm title={`Delete ${group.name}?`} action="Delete group" work={thenGoHome("delete_group")}>
      The group closes for everyone. Its log is moved to the hub's archive, where only the operator can read it.
    </Confirm>
  );
  return (
    <Popup anchor={anchor} label="Group actions">
      {isMember.value && <MenuItem icon={UserPlus} label="Add people or bots" does={<AddMembers group={group} />} />}
      {isMember.value && <MenuItem icon={LogOut} label="Leave group" does={leave} />}
      {mayDelete(group) && <MenuItem icon={Trash2} label="Delete group" danger does={deleteDialog} />}
    </Popup>
  );
}
