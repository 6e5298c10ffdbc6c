// Addresses at which other programs post to a group.
import { useSignal } from "@preact/signals";
import { useEffect } from "preact/hooks";
import { call } from "../../hub";
import { GENERAL } from "../../protocol";
import { baseUrl } from "../../state/address";
import { groups, placeName, readable } from "../../state/directory";
import { place } from "../../state/navigation";
import { nameOf } from "../../state/people";
import { AddressField } from "../parts/AddressField";
import { Copyable } from "../parts/Copyable";
import { Field, useAttempt } from "../parts/forms";
import { Dialog, show } from "../parts/Overlay";
import { Problem } from "../parts/warnings";
import { ActionForm, Outcome } from "./ActionForm";
import { Confirm } from "./Confirm";

interface Hook {
  name: string;
  group_id: string;
  created_by: string;
  signed: boolean;
  stopped: boolean;
}

interface NewHook {
  name: string;
  path: string;
  url?: string;
  signing_secret?: string;
}

export function Hooks() {
  const offered = [...groups.value.values()].filter((group) => !group.direct && readable.value.has(group.id));
  const groupId = useSignal(offered.find((group) => group.id === place.value.groupId)?.id ?? GENERAL);
  async function create(name: string, signed: boolean) {
    return <Address {...await call<NewHook>("create_hook", { name, group_id: groupId.value, signed })} />;
  }
  return (
    <Dialog title="Hooks">
      <ActionForm action="Create hook" submit={(field, data) => create(field("hook"), data.has("signed"))}>
        <p class="muted">
          A hook is an address that posts to one group. Give it to GitHub, Alertmanager, Grafana or anything that can
          post to Slack.
        </p>
        <HookList />
        <div class="side-by-side">
          <Field label="Name">
            <input name="hook" required autofocus autocomplete="off" autocapitalize="none" placeholder="alerts" />
          </Field>
          <Field label="Posts to">
            <select value={groupId.value} onChange={(event) => (groupId.value = event.currentTarget.value)}>
              {offered.map((group) => (
                <option value={group.id}>{group.name}</option>
              ))}
            </select>
          </Field>
        </div>
        <label class="check">
          <input type="checkbox" name="signed" /> Require GitHub's signature
        </label>
      </ActionForm>
    </Dialog>
  );
}

function HookList() {
  const [hooks, attempt] = [useSignal<Hook[]>([]), useAttempt()];
  const load = () => call<{ hooks: Hook[] }>("list_hooks").then((ack) => (hooks.value = ack.hooks));
  useEffect(() => void attempt.run(load), []);
  const confirmDeleting = ({ name }: Hook) =>
    show(
      <Confirm title={`Delete ${name}?`} action="Delete hook" work={() => call("delete_hook", { name })}>
        Its address stops working for good. Its messages stay.
      </Confirm>,
    );
  if (!hooks.value.length) return <Problem text={attempt.problem.value} />;
  return (
    <ul class="dialog-list" aria-label="Hooks">
      {hooks.value.map((hook) => (
        <li key={hook.name}>
          <span class="two-lines">
            <bdi class="strong">{hook.name}</bdi>
            <bdi>
              {[
                hook.stopped && "Stopped",
                placeName(hook.group_id),
                `by ${nameOf(hook.created_by)}`,
                hook.signed && "signed",
              ]
                .filter(Boolean)
                .join(" · ")}
            </bdi>
          </span>
          <button
            type="button"
            class="button compact"
            aria-label={`Delete ${hook.name}`}
            onClick={() => confirmDeleting(hook)}
          >
            Delete
          </button>
        </li>
      ))}
    </ul>
  );
}

function Address({ name, path, url, signing_secret }: NewHook) {
  return (
    <Outcome>
      <Copyable label={`Address of ${name}`} text={url ?? baseUrl() + path} />
      {signing_secret && <Copyable label="Secret for GitHub" text={signing_secret} />}
      <p class="muted small">Whoever has this can post to the group. It is shown only once.</p>
      {!url && <AddressField />}
    </Outcome>
  );
}
