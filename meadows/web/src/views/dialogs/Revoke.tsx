import { useSignal } from "@preact/signals";
import { useEffect } from "preact/hooks";
import { inWords } from "../../content/names";
import { plural } from "../../content/text";
import { call } from "../../hub";
import { accounts, invitedThrough, nameOf, reloadAccounts } from "../../state/people";
import { isMe } from "../../state/session";
import { Field, Problem, onSubmit, useAttempt } from "../parts/forms";
import { Dialog } from "../parts/Overlay";
import { Buttons, Outcome } from "./Confirm";

/** Without a `userId` it asks for one, since a token made with the key is unknown to the hub until it is used. */
export function Revoke({ userId }: { userId?: string }) {
  const [identity, outcome, attempt] = [useSignal(userId ?? ""), useSignal(""), useAttempt()];
  useEffect(reloadAccounts, []);
  const id = identity.value.trim();
  const guests = invitedThrough(id).map((guest) => nameOf(guest.user_id));
  async function revoke(withInvited: boolean) {
    type Ack = { connections: number; known: boolean; revoked: string[] };
    const { connections, known, revoked } = await call<Ack>("revoke_tokens", {
      user_id: id,
      with_invited: withInvited,
    });
    const doubt = known ? "" : " The hub has never seen that identity, so check its spelling.";
    outcome.value = `The tokens of ${inWords(revoked.map(nameOf))} are revoked, and ${plural(connections, "connection")} ended.${doubt}`;
    reloadAccounts();
  }
  return (
    <Dialog title={userId ? `Revoke the tokens of ${nameOf(userId)}?` : "Revoke tokens"}>
      {outcome.value ? (
        <Outcome text={outcome.value} />
      ) : (
        <form class="stack" onSubmit={onSubmit((_, data) => attempt.run(() => revoke(data.has("invited"))))}>
          <p>
            Every token issued to them so far stops working, and their connections end. A new link lets them back in.
          </p>
          {!userId && (
            <Field label="Identity" hint="user-HANDLE or bot-HANDLE">
              <input
                required
                list="identities"
                autocapitalize="none"
                onInput={(event) => (identity.value = event.currentTarget.value)}
              />
              <datalist id="identities">
                {accounts.value.map((account) => (
                  <option value={account.user_id}>{account.name}</option>
                ))}
              </datalist>
            </Field>
          )}
          {guests.length > 0 && (
            <div class="field">
              <label class="check">
                <input type="checkbox" name="invited" /> Also revoke those they invited: {inWords(guests)}
              </label>
              <p class="muted small">An invite by someone who is not a moderator ends with theirs in any case.</p>
            </div>
          )}
          <Problem text={attempt.problem.value || (isMe(id) ? "That is you. You will be signed out." : "")} />
          <Buttons action="Revoke" danger />
        </form>
      )}
    </Dialog>
  );
}
