import { useSignal } from "@preact/signals";
import { useEffect } from "preact/hooks";
import { plural } from "../../content/text";
import { call } from "../../hub";
import { placeName } from "../../state/directory";
import { nameOf } from "../../state/people";
import { useAttempt } from "../parts/forms";
import { Dialog } from "../parts/Overlay";
import { Problem } from "../parts/warnings";
import { ActionForm, Outcome } from "./ActionForm";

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

/** A dry run comes first, so that the moderator sees what will go. */
export function Erase({ what }: { what: { message_id: string } | { user_id: string } }) {
  const [plan, planning] = [useSignal<Erasure | null>(null), useAttempt()];
  const dryRun = async () => (plan.value = await call<Erasure>("erase", { ...what, dry_run: true }));
  useEffect(() => void planning.run(dryRun), []);
  async function erase(derived: boolean) {
    const done = await call<Erasure>("erase", { ...what, derived });
    const rest = `${plural(done.derived_count, "thing")} that came of it ${derived ? "went too" : "stayed"}.`;
    return <Outcome text={`Erased from the hub's files. ${done.derived_count ? rest : ""}`} />;
  }
  return (
    <Dialog title={"user_id" in what ? `Erase everything by ${nameOf(what.user_id)}?` : "Erase this message?"}>
      {planning.busy.value && <p class="muted">Finding what would be erased…</p>}
      <Problem text={planning.problem.value} />
      {plan.value && (
        <ActionForm action="Erase" danger submit={(_, data) => erase(data.has("derived"))}>
          <p>
            The text of {plural(plan.value.erased, "message")} is taken out of every file on the hub. This cannot be
            undone. Backups, and copies that bots keep elsewhere, are not reached.
          </p>
          {plan.value.derived_count > 0 && <Derived {...plan.value} />}
        </ActionForm>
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
