import { type Group, isBot } from "../../protocol";
import { whoReads } from "../../state/audience";
import { otherIn, titleOf } from "../../state/directory";
import { GroupIcon } from "../parts/audience";

export function Beginning({ group }: { group: Group }) {
  return (
    <div class="beginning">
      <span class="emblem">
        <GroupIcon group={group} />
      </span>
      <h2>
        {group.direct ? "You and" : "Welcome to"} <bdi>{titleOf(group)}</bdi>
      </h2>
      {group.description && <p class="muted">{group.description}</p>}
      <p class="muted">
        {whoReads(group)} {advice(group)}
      </p>
    </div>
  );
}

function advice(group: Group): string {
  if (group.direct) return isBot(otherIn(group)?.user_id ?? "") ? "Every message goes to the bot, with no @." : "";
  if (group.private) return "Bots too must be added, under Members.";
  return "Say hello, or type @ to call on a person or a bot.";
}
