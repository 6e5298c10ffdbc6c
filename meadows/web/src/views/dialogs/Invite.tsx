import { useSignal } from "@preact/signals";
import { Bot, User } from "lucide";
import { useEffect } from "preact/hooks";
import { sameHandle } from "../../content/mentions";
import { inWords } from "../../content/names";
import { namesIn } from "../../content/sheets";
import { call, reasonOf } from "../../hub";
import { type Fields, type Invitation, isBot } from "../../protocol";
import { accounts, nameOf, reloadAccounts, withHandle } from "../../state/people";
import { may, me } from "../../state/session";
import { Field, Problem, onSubmit, useAttempt } from "../parts/forms";
import { Icon } from "../parts/Icon";
import { Dialog, show } from "../parts/Overlay";
import { Buttons } from "./Confirm";
import { Invitations, type Issued } from "./Invitations";

type Role = "user" | "bot";

const ROLES = [
  ["user", "People", User],
  ["bot", "A bot", Bot],
] as const;
const EXPIRIES = { "3h": "3 hours", "1w": "1 week", "30d": "30 days", "1y": "1 year" };

const invitableRoles = () => ROLES.map(([role]) => role).filter((role) => may(`${role}-invite`));

export function Invite() {
  const issued = useSignal<Issued | null>(null);
  useEffect(reloadAccounts, [issued.value]);
  return (
    <Dialog title="Invite">
      {issued.value ? (
        <Invitations {...issued.value} again={() => (issued.value = null)} />
      ) : (
        <Request done={(result) => (issued.value = result)} />
      )}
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

function Request({ done }: { done: (issued: Issued) => void }) {
  const role = useSignal<Role>(invitableRoles()[0]!);
  const [written, attempt] = [useSignal(""), useAttempt()];
  const names = namesIn(written.value);
  const namesakes = accounts.value.filter(
    (account) => !isBot(account.user_id) && names.some((name) => sameHandle(name, account.name)),
  );
  const typing = {
    required: true,
    autofocus: true,
    autocomplete: "off",
    onInput: (event: Event) => (written.value = (event.currentTarget as HTMLInputElement).value),
  };
  const request = (expiry: string, permissions: unknown[]) =>
    attempt.run(() => inviteAll(role.value, names, { expiry, permissions }).then(done));
  return (
    <form class="stack" onSubmit={onSubmit((field, data) => request(field("expiry"), data.getAll("permission")))}>
      <div class="segments" role="group" aria-label="Whom to invite">
        {ROLES.filter(([each]) => may(`${each}-invite`)).map(([each, title, icon]) => (
          <button
            type="button"
            aria-pressed={role.value === each}
            onClick={() => role.value !== each && ([role.value, written.value] = [each, ""])}
          >
            <Icon of={icon} /> {title}
          </button>
        ))}
      </div>
      {role.value === "user" ? (
        <Field label="Names" hint="As people write them, one on each line. You can paste a class list.">
          <textarea rows={3} dir="auto" {...typing} />
        </Field>
      ) : (
        <Field label="Name" hint="People will call it with @ and this name.">
          <input autocapitalize="none" {...typing} />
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
      <Problem text={attempt.problem.value} />
      <button type="button" class="link small start" onClick={() => show(<NewLink />)}>
        New link for someone who is already here
      </button>
      <Buttons
        action={names.length > 1 ? `Create ${names.length} invites` : "Create invite"}
        disabled={attempt.busy.value}
      />
    </form>
  );
}

function Expiry({ isForBot }: { isForBot: boolean }) {
  const chosen = useSignal(isForBot ? "1y" : "30d");
  return (
    <Field label="Valid for" hint={may("moderate") ? undefined : "It ends sooner if your own access does."}>
      <select name="expiry" value={chosen.value} onChange={(event) => (chosen.value = event.currentTarget.value)}>
        {Object.entries(EXPIRIES).map(([value, title]) => (
          <option value={value}>{title}</option>
        ))}
      </select>
    </Field>
  );
}

/** Apart from inviting, so that nobody is handed another's account by accident. */
export function NewLink({ userId }: { userId?: string }) {
  const [made, attempt] = [useSignal<Invitation | null>(null), useAttempt()];
  const isForBot = !!userId && isBot(userId);
  const thing = isForBot ? "token" : "link";
  async function renew(handle: string, expiry: string) {
    const ask = (id: string) => call<Invitation>("renew_invite", { user_id: id, expiry });
    made.value = await (userId ? ask(userId) : withHandle(handle, ask, invitableRoles()));
    reloadAccounts();
  }
  return (
    <Dialog title={userId ? `New ${thing} for ${nameOf(userId)}` : "New link"}>
      {made.value ? (
        <Invitations made={[made.value]} refused={[]} />
      ) : (
        <form class="stack" onSubmit={onSubmit((field) => attempt.run(() => renew(field("handle"), field("expiry"))))}>
          <p>
            Whoever has it gets into the same account, with its private groups and direct messages. Earlier ones go on
            working until they expire or are revoked.
          </p>
          {!userId && (
            <Field label="Handle" hint="Of a person or a bot">
              <input
                name="handle"
                required
                autofocus
                autocomplete="off"
                autocapitalize="none"
                placeholder="@mary-jane"
              />
            </Field>
          )}
          <Expiry isForBot={isForBot} />
          <Problem text={attempt.problem.value} />
          <Buttons action={`Make new ${thing}`} />
        </form>
      )}
    </Dialog>
  );
}
