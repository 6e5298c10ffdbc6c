// The dialogs in which someone is chosen.
import { call } from "../../hub";
import type { Group } from "../../protocol";
import { memberIds } from "../../state/directory";
import { draftFor, startWith } from "../../state/drafts";
import { openDirect, reachable } from "../../state/people";
import { dismiss } from "../parts/Overlay";
import { PersonPicker } from "./PersonPicker";

export function NewDirect() {
  return (
    <PersonPicker
      title="New direct message"
      about="Only the two of you can read it. To a bot, every message is a command."
      among={reachable.value}
      pick={(userId) => openDirect(userId).then(dismiss)}
      anyHandle
    />
  );
}

export function AddMembers({ group }: { group: Group }) {
  const inside = memberIds(group);
  return (
    <PersonPicker
      title={`Add to ${group.name}`}
      about={
        group.private
          ? "Whoever you add can read all of this group's history, and can add others."
          : "Whoever you add gets this group's new messages."
      }
      among={reachable.value.filter((person) => !inside.has(person.user_id))}
      pick={(userId) => call("add_member", { group_id: group.id, user_id: userId })}
      anyHandle
    />
  );
}

export function AddRecipient({ group }: { group: Group }) {
  const [to, inside] = [draftFor(group.id).to.value ?? [], memberIds(group)];
  return (
    <PersonPicker
      title="Write privately"
      about={`What you write stays in ${group.name}, but only you and those you choose can see it.`}
      among={reachable.value.filter(({ user_id: id }) => !to.includes(id) && (!group.private || inside.has(id)))}
      pick={async (userId) => (dismiss(), startWith(group.id, "", [...to, userId]))}
    />
  );
}
