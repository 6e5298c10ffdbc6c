// The dialogs in which a moderator removes what others have posted.
import { fullName } from "../../content/names";
import { plural } from "../../content/text";
import { call } from "../../hub";
import { senderOf } from "../../protocol";
import type { Entry } from "../../state/entry";
import { nameOf } from "../../state/people";
import { Field, useAttempt } from "../parts/forms";
import { Name } from "../parts/Name";
import { Dialog } from "../parts/Overlay";
import { Problem } from "../parts/warnings";
import { ActionForm, Outcome } from "./ActionForm";

const PERIODS = { 600: "10 minutes", 3_600: "hour", 86_400: "day", 604_800: "week" };

export function RemoveReactions({ entry }: { entry: Entry }) {
  const attempt = useAttempt();
  entry.revision.value; // Reading it draws the list again when a reaction goes.
  const standing = [...entry.reactions.values()];
  return (
    <Dialog title="Reactions">
      <Problem text={attempt.problem.value} />
      <ul class="dialog-list">
        {standing.map((reaction) => {
          const { id, emoji, target_message_id, user_id } = reaction;
          return (
            <li key={id}>
              <bdi class="one-line">{emoji}</bdi>
              <span class="two-lines">
                <Name of={senderOf(reaction)} />
              </span>
              <button
                class="button compact"
                aria-label={`Remove ${emoji} by ${fullName(senderOf(reaction))}`}
                onClick={() => attempt.run(() => call("remove_reaction", { emoji, target_message_id, user_id }))}
              >
                Remove
              </button>
            </li>
          );
        })}
      </ul>
      {!standing.length && <p class="muted">None are left.</p>}
    </Dialog>
  );
}

export function Purge({ userId }: { userId: string }) {
  async function purge(seconds: number) {
    const { removed } = await call<{ removed: number }>("purge", { user_id: userId, seconds });
    return <Outcome text={`Removed ${plural(removed, "message or reaction", "messages and reactions")}.`} />;
  }
  return (
    <Dialog title={`Remove recent messages by ${nameOf(userId)}?`}>
      <ActionForm action="Remove" danger submit={(field) => purge(Number(field("seconds")))}>
        <p>Their messages and reactions are hidden in every group that you can read. The text stays in the log.</p>
        <Field label="From the last">
          <select name="seconds">
            {Object.entries(PERIODS).map(([seconds, title]) => (
              <option value={seconds}>{title}</option>
            ))}
          </select>
        </Field>
      </ActionForm>
    </Dialog>
  );
}
