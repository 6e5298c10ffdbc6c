import { useSignal } from "@preact/signals";
import { plural } from "../../content/text";
import { call } from "../../hub";
import { GENERAL } from "../../protocol";
import { members } from "../../state/directory";
import { me } from "../../state/session";
import { Field, Problem, onSubmit, useAttempt } from "../parts/forms";
import { Dialog, dismiss } from "../parts/Overlay";
import { Buttons } from "./Confirm";

export function Revoke({ userId = "" }: { userId?: string }) {
  const [identity, outcome, attempt] = [useSignal(userId), useSignal(""), useAttempt()];
  async function revoke() {
    const id = identity.value.trim();
    const { connections, known } = await call<{ connections: number; known: boolean }>("revoke_tokens", {
      user_id: id,
    });
    const doubt = known ? "" : " No group has ever seen that identity, so check its spelling.";
    outcome.value = `The tokens of ${id} are revoked, and ${plural(connections, "connection")} ended.${doubt}`;
  }
  return (
    <Dialog title="Revoke tokens">
      {outcome.value ? (
        <div class="stack">
          <p role="status">{outcome.value}</p>
          <div class="buttons">
            <button class="button primary" ref={(button) => button?.focus()} onClick={dismiss}>
              Done
            </button>
          </div>
        </div>
      ) : (
        <form class="stack" onSubmit={onSubmit(() => attempt.run(revoke))}>
          <p>
            Every token issued to this identity so far stops working, and its connections end. A moderator can invite it
            again.
          </p>
          <Field label="Identity" hint="user-NAME or bot-NAME">
            <input
              required
              list="identities"
              autocapitalize="none"
              value={identity.value}
              onInput={(event) => (identity.value = event.currentTarget.value)}
            />
          </Field>
          <datalist id="identities">
            {members.value.get(GENERAL)?.map((member) => (
              <option value={member.user_id} />
            ))}
          </datalist>
          <Problem
            text={
              attempt.problem.value ||
              (identity.value.trim() === me.value?.user_id ? "That is you. You will be signed out." : "")
            }
          />
          <Buttons action="Revoke" danger />
        </form>
      )}
    </Dialog>
  );
}
