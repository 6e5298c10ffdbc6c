// Tells the user of being added or removed, and of who comes into the private group that is open.
import * as hub from "../hub";
import { groups, onGroupLost } from "./directory";
import { place } from "./navigation";
import { notice } from "./notice";
import { nameOf } from "./people";
import { isMe } from "./session";

let latest = { groupId: "", text: "" };

function announce(groupId: string, text: string): void {
  latest = { groupId, text };
  notice.value = text;
}

hub.on("member_added", ({ group_id, added_by }) =>
  announce(group_id, `${nameOf(added_by)} added you to ${groups.value.get(group_id)?.name}.`),
);

hub.on("user_joined", ({ group_id, user_id }) => {
  const group = groups.value.get(group_id);
  if (group?.private && group_id === place.value.groupId)
    announce(group_id, `${nameOf(user_id)} is now in ${group.name}, and can read it.`);
});

hub.on("left_group", ({ group_id, removed_by }) => {
  if (!removed_by || isMe(removed_by)) return;
  const group = groups.value.get(group_id);
  announce("", `${nameOf(removed_by)} removed you from ${group && !group.private ? group.name : "a private group"}.`);
});

onGroupLost((groupId) => void (latest.groupId === groupId && notice.value === latest.text && (notice.value = "")));
