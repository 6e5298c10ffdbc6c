import { useSignal } from "@preact/signals";
import { Bot, User } from "lucide";
import { call, pageUrl } from "../../hub";
import { may, me } from "../../state/session";
import { recall, remember } from "../../state/storage";
import { Copyable, Field, Problem, onSubmit, useAttempt } from "../parts/forms";
import { Icon } from "../parts/Icon";
import { Dialog, dismiss } from "../parts/Overlay";
import { Buttons } from "./Confirm";

type Role = "user" | "bot";

interface Issued {
  role: Role;
  name: string;
  token: string;
}

const ROLES = [
  ["user", "A person", User],
  ["bot", "A bot", Bot],
] as const;
const EXPIRIES = { "3h": "3 hours", "1w": "1 week", "30d": "30 days", "1y": "1 year" };

export function Invite() {
  const issued = useSignal<Issued | null>(null);
  return (
    <Dialog title="Invite">
      {issued.value ? (
        <Result {...issued.value} again={() => (issued.value = null)} />
      ) : (
        <Request done={(result) => (issued.value = result)} />
      )}
    </Dialog>
  );
}

function Request({ done }: { done: (issued: Issued) => void }) {
  const role = useSignal<Role>(may("user-invite") ? "user" : "bot");
  const [expiry, attempt] = [useSignal(""), useAttempt()];
  const usualExpiry = role.value === "bot" ? "1y" : "30d";
  async function request(name: string, expiry: string, permissions: unknown[]) {
    const named = role.value === "user" ? { username: name } : { bot_name: name };
    const { token } = await call<{ token: string }>(`request_${role.value}_jwt`, { ...named, expiry, permissions });
    done({ role: role.value, name, token });
  }
  return (
    <form
      class="stack"
      onSubmit={onSubmit((field, data) =>
        attempt.run(() => request(field("who"), field("expiry"), data.getAll("permission"))),
      )}
    >
      <div class="segments" role="group" aria-label="Whom to invite">
        {ROLES.filter(([each]) => may(`${each}-invite`)).map(([each, title, icon]) => (
          <button type="button" aria-pressed={role.value === each} onClick={() => (role.value = each)}>
            <Icon of={icon} /> {title}
          </button>
        ))}
      </div>
      <div class="side-by-side">
        <Field label="Name">
          <input name="who" required autofocus autocomplete="off" autocapitalize="none" />
        </Field>
        <Field label="Valid for">
          <select
            value={expiry.value || usualExpiry}
            name="expiry"
            onChange={(event) => (expiry.value = event.currentTarget.value)}
          >
            {Object.entries(EXPIRIES).map(([value, title]) => (
              <option value={value}>{title}</option>
            ))}
          </select>
        </Field>
      </div>
      <fieldset>
        <legend>Also allow them to</legend>
        {me.value!.permissions.map((permission) => (
          <label class="check">
            <input type="checkbox" name="permission" value={permission} /> {me.value!.available_permissions[permission]}
          </label>
        ))}
      </fieldset>
      <Problem text={attempt.problem.value} />
      <Buttons action="Create invite" />
    </form>
  );
}

const onLoopback = /^(localhost|127\.[\d.]+|\[::1\])$/.test(location.hostname);

const quotedForShell = (text: string) => (/^[\w:/.-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`);

function Result({ role, name, token, again }: Issued & { again: () => void }) {
  const address = useSignal((onLoopback && recall<string>("address")) || pageUrl);
  const base = address.value.trim().replace(/\/+$/, "");
  return (
    <div class="stack">
      {role === "user" ? (
        <Copyable label={`Sign-in link for ${name}`} text={`${base}/#token=${token}`} />
      ) : (
        <Copyable
          label={`Command that runs ${name}`}
          text={`MEADOWS_SERVER_URL=${quotedForShell(base)} MEADOWS_JWT_TOKEN=${token} meadows bot run hello_bot.py`}
        />
      )}
      <p class="muted small">
        {role === "bot" && "Name your own file, or have “meadows bot new hello” write that one. "}
        Whoever has this can act as <bdi>{name}</bdi>, and it is shown only once.
      </p>
      {onLoopback && (
        <Field
          label="The hub's address"
          hint="localhost and 127.0.0.1 work only on this machine. For others, start the hub with --host 0.0.0.0 and put the address that it prints here."
        >
          <input
            value={address.value}
            onInput={(event) => remember("address", (address.value = event.currentTarget.value))}
          />
        </Field>
      )}
      <div class="buttons">
        <button class="button" onClick={again}>
          Invite another
        </button>
        <button class="button primary" onClick={dismiss}>
          Done
        </button>
      </div>
    </div>
  );
}
