import { useSignal } from "@preact/signals";
import { Bot, User } from "lucide";
import { useEffect, useLayoutEffect } from "preact/hooks";
import { inWords, sameHandle } from "../../content/names";
import { namesIn } from "../../content/sheets";
import { call, reasonOf } from "../../hub";
import { type Fields, type Invitation, isBot } from "../../protocol";
import { accounts, nameOf, reloadAccounts } from "../../state/people";
import { may, me } from "../../state/session";
import { Field, Segments } from "../parts/forms";
import { Dialog, show } from "../parts/Overlay";
import { ActionForm } from "./ActionForm";
import { Expiry } from "./Expiry";
import { Invitations, type Issued } from "./Invitations";
import { NewLink } from "./NewLink";

type Role = "user" | "bot";

const ROLES = [
  ["user", "People", User],
  ["bot", "A bot", Bot],
] as const;

export function Invite() {
  const round = useSignal(0);
  return (
    <Dialog title="Invite">
      <InviteForm key={round.value} again={() => round.value++} />
    </Dialog>
  );
}

/** One name that is refused does not hold up the rest of a list. */
async function inviteAll(role: Role, names: string[], terms: Fields): Promise<Issued> {
  const issued: Issued = { made: [], refused: [] };
  for (const name of names) {
    const named = role === "user" ? { username: name } : { bot_name: name };
    await call<Invitation>(`request_${role}_jwt`, { ...named, ...terms }).then(
      (invitation) => issued.made.push(invitation),
      (refusal) => issued.refused.push({ name, reason: reasonOf(refusal) }),
    );
  }
  if (!issued.made.length) throw new Error(issued.refused[0]?.reason ?? "Write a name.");
  return issued;
}

function InviteForm({ again }: { again: () => void }) {
  const roles = ROLES.filter(([role]) => may(`${role}-invite`));
  const [role, written] = [useSignal<Role>(roles[0]![0]), useSignal("")];
  useLayoutEffect(() => void (written.value = ""), [role.value]);
  useEffect(reloadAccounts, []);
  const names = namesIn(written.value);
  const namesakes = accounts.value.filter(
    (account) => !isBot(account.user_id) && names.some((name) => sameHandle(name, account.name)),
  );
  const nameBox = {
    required: true,
    autofocus: true,
    autocomplete: "off",
    onInput: (event: Event) => (written.value = (event.currentTarget as HTMLInputElement).value),
  };
  async function invite(expiry: string, permissions: unknown[]) {
    const issued = await inviteAll(role.value, names, { expiry, permissions });
    reloadAccounts();
    return <Invitations {...issued} again={again} />;
  }
  return (
    <ActionForm
      action={names.length > 1 ? `Create ${names.length} invites` : "Create invite"}
      submit={(field, data) => invite(field("expiry"), data.getAll("permission"))}
    >
      <Segments label="Whom to invite" options={roles} chosen={role} />
      {role.value === "user" ? (
        <Field label="Names" hint="As people write them, one on each line. You can paste a class list.">
          <textarea rows={3} dir="auto" {...nameBox} />
        </Field>
      ) : (
        <Field label="Name" hint="People will call it with @ and this name.">
          <input autocapitalize="none" {...nameBox} />
        </Field>
      )}
      {role.value === "user" && namesakes.length > 0 && (
        <p class="caution" role="status">
          Already here: {inWords(namesakes.map((each) => nameOf(each.user_id)))}. An invite makes another account. To
          let the same person back in, make a new link.
        </p>
      )}
      <Expiry key={role.value} isForBot={role.value === "bot"} />
      <fieldset>
        <legend>Also allow them to</legend>
        {me.value!.permissions.map((permission) => (
          <label class="check">
            <input type="checkbox" name="permission" value={permission} /> {me.value!.available_permissions[permission]}
          </label>
        ))}
      </fieldset>
      <button type="button" class="link small start" onClick={() => show(<NewLink />)}>
        New link for someone who is already here
      </button>
    </ActionForm>
  );
}
