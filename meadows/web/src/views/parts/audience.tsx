// The marks that say who can see something.
import { Hash, Lock } from "lucide";
import type { Group } from "../../protocol";
import { youAnd } from "../../state/audience";
import { otherIn } from "../../state/directory";
import { nameOf } from "../../state/people";
import { Avatar } from "./Avatar";
import { Icon } from "./Icon";

export function GroupIcon({ group }: { group?: Group }) {
  const other = group && otherIn(group);
  return other ? <Avatar userId={other.user_id} /> : <Icon of={group?.private ? Lock : Hash} />;
}

export function PrivateNote({ to }: { to?: string[] }) {
  if (!to) return null;
  return (
    <p class="private-note" title={to.map(nameOf).join(", ")}>
      <Icon of={Lock} /> <span>Only {youAnd(to)} can see this</span>
    </p>
  );
}
