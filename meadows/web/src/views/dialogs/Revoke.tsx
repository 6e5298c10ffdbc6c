import { useSignal } from "@preact/signals";
import { useEffect } from "preact/hooks";
import { inWords } from "../../content/names";
import { plural } from "../../content/text";
import { call } from "../../hub";
import { accounts, invitedThrough, nameOf, reloadAccounts } from "../../state/people";
import { isMe } from "../../state/session";
import { Field } from "../parts/forms";
import { Dialog } from "../parts/Overlay";
import { Problem } from "../parts/warnings";
import { ActionForm, Outcome } from "./ActionForm";

/** Without a `userId` it asks for one, since a token made with the key is unknown to the hub until it is used. */
export function Revoke({ userId }: { userId?: string }) {
  const identity = useSignal(userId ?? "");
  useEffect(reloadAccounts, []);
  const id = identity.value.trim();
  const guests = invitedThrough(id).map((guest) => nameOf(guest.user_id));
  async function revoke(with_invited: boolean) {
    type Ack = { connections: number; known: boolean; revoked: string[] };
    const { connections, known, revoked } = await call<Ack>("revoke_tokens", { user_id: id, with_invited });
    const doubt = known ? "" : " The hub has never seen that identity, so check its spelling.";
    const ended = plural(connections, "connection");
    reloadAccounts();
    return <Outcome text={`The tokens of ${inWords(revoked.map(nameOf))} are revoked, and ${ended} ended.${doubt}`} />;
  }
  return (
    <Dialog title={userId ? `Revoke the tokens of ${nameOf(userId)}?` : "Revoke tokens"}>
      <ActionForm action="Revoke" danger submit={(_, data) => revoke(data.has("invited"))}>
        <p>Every token issued to them so far stops working, and their connections end. A new link lets them back in.</p>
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
        {isMe(id) && <Problem text="That is you. You will be signed out." />}
      </ActionForm>
    </Dialog>
  );
}
