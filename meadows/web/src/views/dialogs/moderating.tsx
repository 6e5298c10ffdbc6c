// Taking away what someone has posted.
import { useSignal } from "@preact/signals";
import { useEffect } from "preact/hooks";
import { fullName } from "../../content/names";
import { plural } from "../../content/text";
import { call } from "../../hub";
import { senderOf } from "../../protocol";
import { placeName } from "../../state/directory";
import type { Entry } from "../../state/entry";
import { reportFailure } from "../../state/notice";
import { nameOf } from "../../state/people";
import { Field, Problem, onSubmit, useAttempt } from "../parts/forms";
import { Name } from "../parts/Name";
import { Dialog } from "../parts/Overlay";
import { Buttons, Outcome } from "./Confirm";

const PERIODS = { 600: "10 minutes", 3_600: "hour", 86_400: "day", 604_800: "week" };
const KINDS: Record<string, [one: string, many?: string]> = {
  reply: ["reply", "replies"],
  call: ["call or response", "calls and responses"],
  answer: ["form answer"],
  memory: ["thing remembered", "things remembered"],
};

interface Erasure {
  erased: number;
  derived: { kind: string; group_id: string; user_id: string }[];
  derived_count: number;
}

export function RemoveReactions({ entry }: { entry: Entry }) {
  const attempt = useAttempt();
  entry.revision.value; // Reading it draws the list again when a reaction goes.
  const standing = [...entry.reactions.values()];
  return (
    <Dialog title="Reactions">
      <Problem text={attempt.problem.value} />
      <ul class="group-list">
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
  const [outcome, attempt] = [useSignal(""), useAttempt()];
  async function purge(seconds: number) {
    const { removed } = await call<{ removed: number }>("purge", { user_id: userId, seconds });
    outcome.value = `Removed ${plural(removed, "message or reaction", "messages and reactions")}.`;
  }
  return (
    <Dialog title={`Remove recent messages by ${nameOf(userId)}?`}>
      {outcome.value ? (
        <Outcome text={outcome.value} />
      ) : (
        <form class="stack" onSubmit={onSubmit((field) => attempt.run(() => purge(Number(field("seconds")))))}>
          <p>Their messages and reactions are hidden in every group that you can read. The text stays in the log.</p>
          <Field label="From the last">
            <select name="seconds">
              {Object.entries(PERIODS).map(([seconds, title]) => (
                <option value={seconds}>{title}</option>
              ))}
            </select>
          </Field>
          <Problem text={attempt.problem.value} />
          <Buttons action="Remove" danger disabled={attempt.busy.value} />
        </form>
      )}
    </Dialog>
  );
}

/** A dry run comes first, so that the moderator sees what will go. */
export function Erase({ what }: { what: { message_id: string } | { user_id: string } }) {
  const [plan, outcome, attempt] = [useSignal<Erasure | null>(null), useSignal(""), useAttempt()];
  useEffect(() => {
    call<Erasure>("erase", { ...what, dry_run: true }).then(
      (found) => (plan.value = found),
      (refusal) => reportFailure(refusal, attempt.problem),
    );
  }, []);
  async function erase(derived: boolean) {
    const done = await call<Erasure>("erase", { ...what, derived });
    const rest = `${plural(done.derived_count, "thing")} that came of it ${derived ? "went too" : "stayed"}.`;
    outcome.value = `Erased from the hub's files. ${done.derived_count ? rest : ""}`;
  }
  return (
    <Dialog title={"user_id" in what ? `Erase everything by ${nameOf(what.user_id)}?` : "Erase this message?"}>
      {outcome.value ? (
        <Outcome text={outcome.value} />
      ) : (
        <form class="stack" onSubmit={onSubmit((_, data) => attempt.run(() => erase(data.has("derived"))))}>
          {plan.value ? (
            <p>
              The text of {plural(plan.value.erased, "message")} is taken out of every file on the hub. This cannot be
              undone. Backups, and copies that bots keep elsewhere, are not reached.
            </p>
          ) : (
            !attempt.problem.value && <p class="muted">Finding what would be erased…</p>
          )}
          {!!plan.value?.derived_count && <Derived {...plan.value} />}
          <Problem text={attempt.problem.value} />
          <Buttons action="Erase" danger disabled={!plan.value || attempt.busy.value} />
        </form>
      )}
    </Dialog>
  );
}

function Derived({ derived, derived_count: count }: Erasure) {
  const alike = Map.groupBy(derived, (each) => JSON.stringify([each.kind, each.user_id, each.group_id]));
  return (
    <div class="field">
      <label class="check">
        <input type="checkbox" name="derived" /> Also erase what was made from it, which may repeat the text:
      </label>
      <ul class="derived" aria-label="Made from it">
        {[...alike.values()].map((things) => {
          const { kind, user_id, group_id } = things[0]!;
          return (
            <li>
              {plural(things.length, ...(KINDS[kind] ?? [kind]))} by {nameOf(user_id)} in {placeName(group_id)}
            </li>
          );
        })}
        {count > derived.length && <li>{(count - derived.length).toLocaleString()} more</li>}
      </ul>
    </div>
  );
}
