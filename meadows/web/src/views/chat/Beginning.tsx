import { type Bot, type Group, botId, isBot } from "../../protocol";
import { whoReads } from "../../state/audience";
import { isMember } from "../../state/conversation";
import { botsReachableIn, otherIn, titleOf } from "../../state/directory";
import { startWith } from "../../state/drafts";
import { post } from "../../state/outbox";
import { GroupIcon } from "../parts/audience";
import { Avatar } from "../parts/Avatar";

const BOTS_SHOWN = 6;
const COMMANDS_SHOWN = 3;

/** `isQuiet` means that no person has written here yet. */
export function Beginning({ group, isQuiet }: { group: Group; isQuiet: boolean }) {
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
      {isQuiet && isMember.value && <ThingsToTry group={group} />}
    </div>
  );
}

function advice(group: Group): string {
  if (group.direct) return isBot(otherIn(group)?.user_id ?? "") ? "Every message goes to the bot, with no @." : "";
  if (group.private) return "Bots too must be added, under Members.";
  return "Say hello, or type @ to call on a person or a bot.";
}

type Command = Bot["commands"][number];

const needsMore = (command: Command) => !!command.schema?.required?.length;

function ThingsToTry({ group }: { group: Group }) {
  const bots = botsReachableIn(group).filter((bot) => bot.commands.length);
  if (!bots.length) return null;
  const textOf = (bot: Bot, { name }: Command) => (group.direct ? name : `@${bot.name} ${name}`);
  const choose = (text: string, command: Command) =>
    needsMore(command) ? startWith(group.id, `${text} `) : post({ groupId: group.id, content: text });
  return (
    <ul class="to-try" aria-label="Commands to try">
      {bots.slice(0, BOTS_SHOWN).map((bot) => (
        <li key={bot.name}>
          <div class="profile">
            <Avatar userId={botId(bot)} />
            <span class="two-lines">
              <bdi class="strong">{bot.name}</bdi>
              <bdi title={bot.description}>{bot.description}</bdi>
            </span>
          </div>
          <div class="chips">
            {bot.commands
              .toSorted((a, b) => Number(needsMore(a)) - Number(needsMore(b)))
              .slice(0, COMMANDS_SHOWN)
              .map((command) => (
                <button class="chip" title={command.description} onClick={() => choose(textOf(bot, command), command)}>
                  <bdi class="one-line">
                    {textOf(bot, command)}
                    {needsMore(command) && " …"}
                  </bdi>
                </button>
              ))}
          </div>
        </li>
      ))}
    </ul>
  );
}
